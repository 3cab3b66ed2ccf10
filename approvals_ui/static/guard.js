// A card or a control that has only just appeared, changed or moved cannot be used yet. The click
// or key was meant for whatever was there before. style.css and spot.js see to a new page.
import { CONTROL, UNDECIDED, all, cardsOf } from "./cards.js";
import { pointOut, typedTime } from "./later.js";

export const TIME_TO_SEE_MS = 600;

const waiting = new Map();
export const CHANGING = ".listed[aria-busy]";

// While a change to its files or ticks is on its way, an approval could overtake it.
const isHeld = (card) => waiting.has(card) || Boolean(card.querySelector(CHANGING));

export function guardDecisions() {
  const pauseAll = () => all(UNDECIDED).forEach((card) => pause(card));
  pauseAll();
  document.addEventListener("visibilitychange", pauseAll);
  document.addEventListener("change", markButtons);
  document.addEventListener("change", ({ target }) => {
    if (target.matches(".listed [type=file]") && target.files.length) target.form.requestSubmit();
  });
  addEventListener("pageshow", () => {
    for (const form of all(CHANGING)) form.ariaBusy = null;
    markButtons();
  });
  document.addEventListener(
    "click",
    (event) => {
      const byPointer = event.detail > 0;
      if (byPointer && waiting.has(event.target.closest(CONTROL))) event.preventDefault();
    },
    { capture: true },
  );
  document.addEventListener(
    "submit",
    (event) => {
      if (event.target.matches(".listed")) {
        event.target.ariaBusy = "true";
        return markButtons();
      }
      const cards = cardsOf(event.target);
      const time = event.submitter?.value === "approve" && typedTime(cards, event.target);
      if (time) pointOut(time);
      if (time || cards.some(isHeld)) event.preventDefault();
    },
    { capture: true },
  );
}

export function pause(element) {
  const resume = () => {
    waiting.delete(element);
    queueMarks();
  };
  clearTimeout(waiting.get(element));
  waiting.set(element, setTimeout(resume, TIME_TO_SEE_MS));
  queueMarks();
}

let queued = false;

function queueMarks() {
  if (!queued) queueMicrotask(markButtons);
  queued = true;
}

function markButtons() {
  queued = false;
  const forms = new Set(all("form").filter((form) => cardsOf(form).some(isHeld)));
  for (const control of all(CONTROL)) {
    const decides = !control.matches("[type=reset], [role=checkbox]");
    const paused = waiting.has(control) || (forms.has(control.form) && decides);
    control.ariaDisabled = paused ? "true" : null;
  }
}
