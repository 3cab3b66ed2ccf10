// Saving a card's ticks in place. Loading the page after each would lose the person's place in a
// long list, and every tap that came meanwhile.
import { CARD, all } from "./cards.js";
import { restoreDrafts, takeDrafts } from "./drafts.js";
import { pause } from "./guard.js";
import { putBack } from "./steady.js";
import { load } from "./updates.js";

const BOX = ".ticks [role=checkbox]";

// By form, while it is being saved: the last box tapped, and "on" or "off" by the value of each
// that is yet to be sent. All that time guard.js holds the card's decisions.
const saving = new Map();

export function tickInPlace() {
  const onSubmit = (event) => {
    const { target: form, submitter: box } = event;
    if (!box?.matches(BOX)) return;
    event.preventDefault();
    const on = box.ariaChecked !== "true";
    box.ariaChecked = String(on);
    const taps = saving.get(form) ?? { unsent: new Map() };
    taps.last = box;
    taps.unsent.set(box.value, on ? "on" : "off");
    if (!saving.has(form)) save(form, taps);
  };
  document.addEventListener("submit", onSubmit, { capture: true });
  // A page that was left meanwhile would come back with ticks that may not have been saved.
  addEventListener("pageshow", () => saving.size && location.reload());
}

async function save(form, taps) {
  saving.set(form, taps);
  const card = form.closest(CARD);
  let saved = form;
  while (taps.unsent.size) {
    const [before, sent] = [saved, taps.unsent];
    taps.unsent = new Map();
    const body = new URLSearchParams(fields(before, sent));
    const page = await load(form.action, { method: "POST", body }).catch(() => null);
    saved = page?.getElementById(card.id)?.querySelector(BOX)?.form;
    if (!saved) return sendAsPage(form, fields(before, new Map([...sent, ...taps.unsent])));
  }
  saving.delete(form);
  show(card, document.importNode(saved.closest(CARD), true), taps.last);
}

const fields = (form, ticks) => [
  ...new FormData(form),
  ...[...ticks].map(([value, name]) => [name, value]),
];

/** The server's own page then says what is wrong. */
function sendAsPage({ action, method }, entries) {
  const form = Object.assign(document.createElement("form"), { action, method, hidden: true });
  for (const [name, value] of entries) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
}

function show(card, fresh, last) {
  const focused = card.querySelector(`${BOX}:focus`);
  const successor = (box) => all(BOX, fresh).find(({ value }) => value === box?.value);
  const more = (each) => each.querySelector("details:has(.ticks)") ?? {};
  const [top, drafts] = [last.getBoundingClientRect().top, takeDrafts(card)];
  more(fresh).open = more(card).open;
  card.replaceWith(fresh);
  restoreDrafts(drafts);
  successor(focused)?.focus({ preventScroll: true });
  if (successor(last)) putBack(successor(last), top);
  pause(fresh);
  fresh.dispatchEvent(new Event("ticked", { bubbles: true }));
}
