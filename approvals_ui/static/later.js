// A plain approval sends at once, which is not what someone who has typed a time expects.

const WHY = "Nothing was approved, because a time is typed here. Press “Approve for then”, or empty this field to send now.";

export function typedTime(cards) {
  const fields = cards.map((card) => card.querySelector("[name=send_at]"));
  return fields.find((field) => field?.value.trim());
}

export function pointOut(field) {
  const note = document.getElementById(field.getAttribute("aria-describedby"));
  Object.assign(note, { className: "error", role: "alert", textContent: WHY });
  field.closest("details").open = true;
  field.focus();
  note.scrollIntoView({ block: "nearest" });
}
