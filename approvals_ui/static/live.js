// Keeps a conversation current without reloading it. Only the parts that changed are replaced,
// so whatever the person is typing elsewhere stays.
"use strict";

const thread = document.getElementById("thread");
const version = (element) => element.dataset.version ?? element.textContent;

function reconcile(shown, fresh) {
  const parts = [...fresh.children];
  const ids = new Set(parts.map((part) => part.id));
  for (const part of [...shown.children]) {
    if (!ids.has(part.id)) part.remove();
  }
  parts.forEach((part, index) => {
    const current = shown.children[index];
    for (const fallback of part.querySelectorAll("noscript")) fallback.remove();
    if (current?.id !== part.id) shown.insertBefore(part, current ?? null);
    else if (version(current) !== version(part)) current.replaceWith(part);
  });
  shown.toggleAttribute("data-under-way", fresh.hasAttribute("data-under-way"));
}

async function refresh() {
  const response = await fetch(thread.dataset.source);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) reconcile(shown, fresh);
  }
}

function schedule() {
  const delay = thread.hasAttribute("data-under-way") ? 400 : 3000;
  // A failed fetch means that the server is restarting; the next one will catch up.
  setTimeout(() => (document.hidden ? schedule() : refresh().then(schedule, schedule)), delay);
}

schedule();
