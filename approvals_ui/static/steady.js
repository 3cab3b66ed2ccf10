// Changing the page while the card that the person attends to stays where it is on the screen.
import { CARD, CONTROL, OUTGOING_IN_USE, UNDECIDED, all, focusedCard } from "./cards.js";
import { pause } from "./guard.js";

const style = document.documentElement.style;
const top = (element) => element.getBoundingClientRect().top;
const GUARDED = `${UNDECIDED}, ${CONTROL}`;
let roomAbove = 0;

export function steadily(change) {
  const places = new Map(all(GUARDED).map((each) => [each, each.getBoundingClientRect()]));
  const focused = document.activeElement.closest("[data-live] [id]:not(input, textarea)");
  const anchor =
    document.querySelector(`${CARD}:hover, form.all:hover, #bulletins > :hover`) ??
    document.querySelector(OUTGOING_IN_USE) ??
    focusedCard() ??
    document.querySelector(`${CARD}:has(:checked)`);
  const before = anchor && top(anchor);

  change();

  const successor = (element) => element && document.getElementById(element.id);
  if (document.activeElement === document.body) successor(focused)?.focus({ preventScroll: true });
  if (successor(anchor)) putBack(successor(anchor), before);
  else giveUpRoom();
  for (const each of all(GUARDED)) {
    if (!places.has(each) || hasMoved(each, places.get(each))) pause(each);
  }
}

function hasMoved(element, before) {
  const now = element.getBoundingClientRect();
  return Math.hypot(now.left - before.left, now.top - before.top) > 2;
}

export function giveUpRoom() {
  setRoomAbove(0);
  style.removeProperty("--room-below");
}

export function putBack(anchor, before) {
  if (Math.abs(top(anchor) - before) < 1) return;
  // While the dock sticks to the screen's edge, its place does not tell how far to scroll.
  const dock = anchor.closest(".dock");
  dock?.style.setProperty("position", "static");
  const wanted = scrollY + top(anchor) - before;
  // A page cannot be scrolled beyond either of its ends, so it is made longer there.
  if (wanted < 0) setRoomAbove(roomAbove - wanted);
  else style.setProperty("--room-below", `${Math.ceil(wanted + innerHeight)}px`);
  scrollBy({ top: top(anchor) - before, behavior: "instant" });
  dock?.style.removeProperty("position");
}

function setRoomAbove(pixels) {
  roomAbove = pixels;
  style.setProperty("--room-above", `${pixels}px`);
}
