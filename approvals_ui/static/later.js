// A time that is typed on a card goes with that card's own form. A form for several cards cannot
// hold it, and would send the mail at another time than the person expects.
import { all } from "./cards.js";

const WHY = "Nothing was approved, because a time is typed here. Approve this card by itself first.";

export function typedTime(cards, form) {
  const fields = cards.flatMap((card) => all(".send-time input", card));
  return fields.find((field) => field.form !== form && isTyped(field));
}

const isTyped = (field) => field.value.trim() !== field.defaultValue || field.validity.badInput;

export function pointOut(field) {
  const note = document.getElementById(field.getAttribute("aria-describedby"));
  Object.assign(note, { className: "error", role: "alert", textContent: WHY });
  field.closest("details").open = true;
  field.focus();
  note.scrollIntoView({ block: "nearest" });
}
