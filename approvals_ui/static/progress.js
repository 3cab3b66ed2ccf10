// Which agent is working, and the answer so far. It is the model's, so it is only ever text.

const names = new Intl.ListFormat("en");

export function showProgress(byRequest) {
  for (const place of document.querySelectorAll("[data-progress]")) {
    const progress = byRequest[place.dataset.progress];
    // When a turn ends, its words stay until the rendered answer takes their place.
    if (!progress) continue;
    if (!place.children.length) place.append(line("text"), line("hint working"));
    const [text, agent] = place.children;
    text.ariaLive = "off"; // a screen reader gets the finished answer, not each piece
    write(text, progress.text);
    write(agent, activity(progress));
  }
}

function activity({ agents, text }) {
  if (!agents.length) return `The supervisor is ${text ? "answering" : "thinking"}…`;
  return `The ${names.format(agents)} ${agents.length > 1 ? "agents are" : "agent is"} working…`;
}

function line(className) {
  return Object.assign(document.createElement("p"), { className, dir: "auto" });
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
