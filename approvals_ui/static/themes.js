// Switching the theme in place, since loading the page again would lose what has been typed.
import { all } from "./cards.js";

const DARK_WHEN = { system: "(prefers-color-scheme: dark)", light: "not all", dark: "all" };

export function switchThemesInPlace() {
  const form = document.querySelector("form.themes");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { submitter } = event;
    document.documentElement.dataset.theme = submitter.value;
    for (const button of all("button", form)) button.ariaPressed = String(button === submitter);
    for (const source of all(".day source")) source.media = DARK_WHEN[submitter.value];

    const body = new URLSearchParams(new FormData(form, submitter));
    const options = { method: "POST", body, redirect: "manual", keepalive: true };
    // If the server is away, the choice holds for this page only.
    fetch(form.action, { ...options, signal: AbortSignal.timeout(10_000) }).catch(() => {});
  });
}
