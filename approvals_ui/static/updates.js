// Fetching the page afresh when the ledger has changed, and offering what was held back.
import { UNDECIDED, all, within } from "./cards.js";
import { delegateOf, restoreDrafts, takeDrafts } from "./drafts.js";
import { CHANGING } from "./guard.js";
import { inUse, merge } from "./merge.js";
import { giveUpRoom, steadily } from "./steady.js";

// Long enough for the pointer to cross the gap between two cards.
const LET_GO_MS = 1000;
// A page that is still there by then has had its loading stopped.
const LEAVING_MS = 10_000;

/** Returns the function to call with each version of the ledger. */
export function followPage(afterUpdate) {
  const source = document.querySelector("main").dataset.source;
  if (!source) return () => {};
  const offer = document.getElementById("live-offer");
  let page, wanted, fetched, fetching, letGo;
  let held = [];
  let sentAt = -Infinity;
  // A form's own effect must not change the page under a second press, nor use up its message.
  const leaving = () => performance.now() - sentAt < LEAVING_MS || all(CHANGING).length > 0;
  document.addEventListener("submit", ({ target, defaultPrevented }) => {
    if (!defaultPrevented && target.method === "post") sentAt = performance.now();
  });
  addEventListener("pagehide", () => (sentAt = -Infinity));

  function update(spared = inUse()) {
    steadily(() => {
      held = merge(page, spared);
      afterUpdate();
    });
    announce(held, offer);
  }

  async function catchUp() {
    if (fetching || leaving() || document.hidden || fetched === wanted) return;
    const version = wanted;
    fetching = true;
    const fresh = await load(source).catch(() => null);
    fetching = false;
    if (!fresh || leaving()) return; // the stream repeats the version, which makes another try
    [page, fetched] = [fresh, version];
    update();
    catchUp();
  }

  offer.addEventListener("click", () => {
    const [first] = held.flatMap(({ shown, fresh }) => within(fresh ?? shown, UNDECIDED));
    const drafts = takeDrafts(document);
    update([]);
    giveUpRoom();
    restoreDrafts(drafts);
    document.getElementById(first?.id)?.focus();
  });
  for (const type of ["pointerout", "focusout", "change", "click"]) {
    document.addEventListener(type, () => {
      clearTimeout(letGo);
      letGo = setTimeout(() => held.length && !leaving() && update(), LET_GO_MS);
    });
  }
  document.addEventListener("visibilitychange", () => {
    fetched = undefined; // time alone brings warnings
    catchUp();
  });
  document.addEventListener("ticked", catchUp);
  dropFallbacks(document);

  return (version) => {
    wanted = version;
    catchUp();
  };
}

export async function load(source, options = { redirect: "error" }) {
  const response = await fetch(source, { ...options, signal: AbortSignal.timeout(30_000) });
  if (!response.ok) return null;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // Another person may have signed in since, and their buttons must not come into this page.
  return delegateOf(page) === delegateOf(document) ? dropFallbacks(page) : null;
}

// A parsed copy takes the content of <noscript> for real, and would show it.
function dropFallbacks(page) {
  all("noscript", page).forEach((fallback) => fallback.remove());
  return page;
}

function announce(held, offer) {
  const added = held.flatMap(({ shown, fresh }) => (shown ? [] : within(fresh, UNDECIDED)));
  const stale = held.flatMap(({ shown }) => (shown ? within(shown, UNDECIDED) : []));
  for (const card of all(UNDECIDED)) card.toggleAttribute("data-stale", stale.includes(card));
  const counts = [added.length && `${added.length} new`, stale.length && `${stale.length} changed`];
  const text = counts.filter(Boolean).join(", ");
  offer.hidden = !text;
  if (offer.textContent !== `Show ${text}`) offer.textContent = `Show ${text}`;
}
