// The server moves an end that was left alone along with its start. This shows where it will be.

const form = document.getElementById("edit");
const original = form.querySelector("[data-follows]");
const wallClock = new Intl.DateTimeFormat("sv", {
  timeZone: original?.dataset.zone,
  dateStyle: "short",
  timeStyle: "short",
});

if (original) follow(original.dataset.follows, original.name.replace("original.", ""));

function follow(start, end) {
  const part = (name, suffix) => form.elements[`${name}.${suffix}`];
  const picked = (name) => `${part(name, "day").value} ${part(name, "time").value}`.trim();
  const shown = (name) => form.elements[`original.${name}`].value;
  const [from, until] = [shown(start), shown(end)];
  let alone = !form.querySelector(`[name=touched][value=${end}]`) && picked(end) === until;

  function move() {
    const wanted = picked(start);
    if (!alone || wanted.length !== from.length) return;
    const moved = wanted.includes(":")
      ? wallClock.format(moment(wanted) + moment(until) - moment(from))
      : new Date(utc(wanted) + utc(until) - utc(from)).toISOString().slice(0, 10);
    [part(end, "day").value, part(end, "time").value = ""] = moved.split(" ");
    original.value = moved; // so that it still counts as left alone
  }

  document.getElementById(`${end}-moment`).addEventListener("input", () => (alone = false));
  document.getElementById(`${start}-moment`).addEventListener("input", move);
  move();
}

function utc(wall) {
  return Date.parse(wall.includes(":") ? `${wall.replace(" ", "T")}Z` : wall);
}

/** When the form's clocks show this. The second look corrects for a clock change in between. */
function moment(wall) {
  const correct = (guess) => guess + utc(wall) - utc(wallClock.format(guess));
  return correct(correct(utc(wall)));
}
