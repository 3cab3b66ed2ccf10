// Takes a file that is too large out of the choice at once, so that nobody waits for a refusal.
const MB = 2 ** 20;
const inWords = (bytes) => `${Math.ceil((bytes * 10) / MB) / 10} MB`;

export function checkChosenFiles({ maxFileBytes, maxFormBytes }) {
  document.addEventListener("change", ({ target: input }) => {
    if (input.type !== "file") return;
    const kept = new DataTransfer();
    const faults = [];
    let room = maxFormBytes - 2 * MB; // the rest is for what is typed
    for (const file of input.files) {
      if (file.size > maxFileBytes) {
        faults.push(`${file.name} was left out: it has ${inWords(file.size)}, and the limit for a file is ${inWords(maxFileBytes)}.`);
      } else if (file.size > room) {
        faults.push(`${file.name} was left out: the limit for one form is ${inWords(maxFormBytes)}.`);
      } else {
        kept.items.add(file);
        room -= file.size;
      }
    }
    input.parentElement.querySelector(".left-out")?.remove();
    if (!faults.length) return;
    input.files = kept.files;
    const notice = Object.assign(document.createElement("p"), { className: "error left-out" });
    notice.role = "alert";
    notice.textContent = faults.join(" ");
    input.after(notice);
  });
}
