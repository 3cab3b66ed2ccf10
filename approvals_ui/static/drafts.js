// What the person has typed or ticked, which outlives an update and a decision on another card.
import { all } from "./cards.js";

const KEY = "countersign-drafts";
const TICKED = "[data-key=x]:checked";

/** The delegate for whom a page was made. For the owner it is empty. */
export const delegateOf = (page) => page.getElementById("live")?.dataset.delegate;

export const typedFields = (root) =>
  all("textarea[id], input[id]:is([type=text], [type=date], [type=time])", root).filter(
    (each) => each.value !== each.defaultValue,
  );

export function takeDrafts(root, exceptForm) {
  const kept = (field) => field.form !== exceptForm;
  return {
    typed: typedFields(root).filter(kept).map(({ id, value }) => ({ id, value })),
    ticked: all(TICKED, root).filter(kept).map((box) => box.value),
  };
}

export function restoreDrafts({ typed, ticked }) {
  for (const { id, value } of typed) {
    const field = document.getElementById(id);
    if (!field) showOrphan(value);
    else if (field.value !== value) {
      field.value = value;
      field.closest("details")?.setAttribute("open", "");
    }
  }
  // A box's value names the revision, so a card that has changed is not selected again.
  for (const box of all("[data-key=x]")) box.checked ||= ticked.includes(box.value);
}

export function keepDraftsAcrossDecisions() {
  const main = document.querySelector("main");
  const source = main.dataset.source;
  if (!source) return;
  const key = `${KEY} ${source} ${delegateOf(document)}`;
  const kept = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  if (kept) restoreDrafts(JSON.parse(kept));

  const keep = (sent) => sessionStorage.setItem(key, JSON.stringify(takeDrafts(document, sent)));
  main.addEventListener("submit", (event) => event.defaultPrevented || keep(event.target));
  main.addEventListener("click", (event) => event.target.closest("[data-key=e]") && keep());
}

function showOrphan(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice text" });
  notice.role = "status";
  notice.textContent = `That card has been decided. You had typed: ${text}`;
  document.querySelector("main").prepend(notice);
}
