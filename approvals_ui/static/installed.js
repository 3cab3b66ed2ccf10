// What the installed app needs because its window has none of the browser's own buttons.
import { all } from "./cards.js";

const ENCODED_NAME = /filename\*=UTF-8''([^;]+)/;
const PLAIN_NAME = /filename=(?:"((?:\\.|[^"])*)"|([^;]+))/;

export function offerReload() {
  for (const button of all("[data-reload]")) {
    button.hidden = false;
    button.onclick = () => location.reload();
  }
}

// An app on iOS shows a download on top of itself, with no way back. Its share sheet can save
// the file too, and can be closed. Only that app has `navigator.standalone` set.
export function shareDownloads(notice) {
  if (!(navigator.standalone && navigator.share)) return;
  let fetched = null; // a file that took too long for the tap that asked for it

  document.addEventListener("click", async (event) => {
    const href = event.target.closest("a[data-download]")?.href;
    if (!href || event.defaultPrevented) return;
    event.preventDefault();
    const file = fetched?.href === href ? fetched.file : await fileAt(href);
    fetched = null;
    notice.hidden = true;
    if (!file) return location.assign(href); // that page says why, or asks them to sign in
    try {
      await navigator.share({ files: [file] });
    } catch (error) {
      if (error.name === "NotAllowedError") {
        fetched = { href, file };
        notice.hidden = false;
      } else if (!["AbortError", "InvalidStateError"].includes(error.name)) {
        location.assign(href); // neither was the sheet closed, nor is it open already
      }
    }
  });
}

// Without a connection this throws, and the page stays as it is and says “Reconnecting”.
async function fileAt(href) {
  const response = await fetch(href);
  const disposition = response.headers.get("Content-Disposition");
  if (!(response.ok && disposition)) return null;
  const content = await response.blob();
  return new File([content], nameIn(disposition), { type: content.type });
}

function nameIn(disposition) {
  const encoded = disposition.match(ENCODED_NAME);
  if (encoded) return decodeURIComponent(encoded[1]);
  const [, quoted, bare] = disposition.match(PLAIN_NAME);
  return bare ?? quoted.replace(/\\(.)/g, "$1");
}
