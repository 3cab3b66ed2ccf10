// A card that has only just appeared, changed or moved cannot be decided yet. The click or key
// was meant for whatever was there before.
import { UNDECIDED, all, cardsOf } from "./cards.js";
import { pointOut, typedTime } from "./later.js";

const TIME_TO_SEE_MS = 600;

const waiting = new Map();

export function guardDecisions() {
  const pauseAll = () => all(UNDECIDED).forEach((card) => pause(card));
  pauseAll();
  document.addEventListener("visibilitychange", pauseAll);
  document.addEventListener("change", markButtons);
  document.addEventListener(
    "submit",
    (event) => {
      const cards = cardsOf(event.target);
      const time = event.submitter?.value === "approve" && typedTime(cards, event.target);
      if (time) pointOut(time);
      if (time || cards.some((card) => waiting.has(card))) event.preventDefault();
    },
    { capture: true },
  );
}

export function pause(card, milliseconds = TIME_TO_SEE_MS) {
  const resume = () => {
    waiting.delete(card);
    queueMarks();
  };
  clearTimeout(waiting.get(card));
  waiting.set(card, setTimeout(resume, milliseconds));
  queueMarks();
}

let queued = false;

function queueMarks() {
  if (!queued) queueMicrotask(markButtons);
  queued = true;
}

function markButtons() {
  queued = false;
  for (const form of document.forms) {
    const paused = cardsOf(form).some((card) => waiting.has(card));
    for (const button of all("button:not([type=reset])", form)) {
      button.ariaDisabled = paused ? "true" : null;
    }
  }
}
