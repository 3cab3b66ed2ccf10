// Deciding from the keyboard. A key presses the card's own control, so it can do nothing more.
import { CARD, UNDECIDED, all, cardsOf, focusedCard, precedes } from "./cards.js";
import { TIME_TO_SEE_MS, pause } from "./guard.js";

const OFF = "countersign-keys-off";
const DECIDED = "countersign-decided";
const UNDO_WANTED = "countersign-undo-wanted";
const TYPING = "textarea, select, input:not([type=checkbox], [type=radio])";

const byId = (id) => document.getElementById(id);

const shownAt = performance.now();
let lastDecided;
let deciding = false; // a decision has been sent, and the next page is not here yet

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: press,
  e: press,
  r: press,
  x: press,
  z: undo,
  u: () => byId("live-offer").hidden || byId("live-offer").click(),
  "?": showHelp,
};

export function listenToKeys() {
  document.addEventListener("keydown", onKey);
  byId("keys-open").addEventListener("click", showHelp);
  byId("keys-on").addEventListener("change", ({ target }) => {
    if (target.checked) localStorage.removeItem(OFF);
    else localStorage.setItem(OFF, "yes");
  });
  document.addEventListener("submit", (event) => {
    const decided = cardsOf(event.target).at(-1);
    if (!decided || event.defaultPrevented) return;
    sessionStorage.setItem(DECIDED, decided.id);
    sessionStorage.removeItem(UNDO_WANTED);
    deciding = true;
  });
  addEventListener("pagehide", () => (deciding = false));
  goOnAfterDecision();
  if (take(UNDO_WANTED) && lastDecided) undoOfLastDecided()?.click();
}

function onKey(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.repeat || event.isComposing || byId("keys").open) return;
  if (event.key === "Escape") return leave(event.target);
  if (!Object.hasOwn(KEYS, event.key) || event.target.matches(TYPING)) return;
  if (localStorage.getItem(OFF) || (event.shiftKey && event.key !== "?")) return;
  event.preventDefault();
  KEYS[event.key](event.key);
}

function move(step) {
  const cards = all(CARD);
  const current = focusedCard();
  const next = current ? cards[cards.indexOf(current) + step] : (cards.find(inView) ?? cards[0]);
  if (next) goTo(next);
}

function press(key) {
  const card = focusedCard();
  const control = card?.querySelector(`[data-key="${key}"]`);
  if (!control) return;
  if (!inView(card)) goTo(card);
  const panel = control.closest("details");
  if (!panel?.open) control.click();
  panel?.querySelector("textarea, input:not([type=hidden])").focus();
}

const undoIn = (element) => element?.querySelector("[data-key=z]");
const undoOfLastDecided = () => undoIn(byId(`${lastDecided}-outgoing`)) ?? undoIn(byId(lastDecided));

// Approving has moved the focus on, so the card that is meant is seldom the focused one.
function undo() {
  // The Undo that is meant is on the next page. This one has only those of earlier approvals.
  if (deciding) return sessionStorage.setItem(UNDO_WANTED, "yes");
  // The second half of a double press must not take back another approval.
  if (!lastDecided && performance.now() - shownAt < TIME_TO_SEE_MS) return;
  const last = lastDecided ? undoOfLastDecided() : all("#outgoing [data-key=z]").at(-1);
  (undoIn(focusedCard()) ?? last)?.click();
}

function take(key) {
  const value = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return value;
}

function leave(target) {
  const card = focusedCard();
  const panel = card?.querySelector("details.panel[open]");
  if (panel) panel.open = false;
  if (card && (panel || target !== card)) card.focus();
  else target.blur();
}

function goTo(card) {
  if (!inView(card)) pause(card);
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
  // The warnings are at the top.
  if (card.getBoundingClientRect().top < 0) card.scrollIntoView({ block: "start" });
}

// A sliver at the edge of the screen is not enough to have seen a card.
function inView(card) {
  const { top, bottom, height } = card.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight) / 2;
}

function showHelp() {
  byId("keys-on").checked = !localStorage.getItem(OFF);
  byId("keys").showModal();
}

// The queue's address names the next card. A conversation's names the one that was decided.
function goOnAfterDecision() {
  lastDecided = take(DECIDED);
  const named = byId(location.hash.slice(1));
  if (named?.matches(UNDECIDED)) return named.focus({ preventScroll: true });
  if (!lastDecided || !document.querySelector("main[data-source]")) return;
  const cards = all(UNDECIDED);
  const next = cards.find((card) => named && precedes(named, card)) ?? cards[0];
  // The browser gives the named card the focus while the page loads.
  if (next) addEventListener("load", () => goTo(next));
}
