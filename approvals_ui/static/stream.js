// One stream for all of a browser's tabs, since it allows only six connections to a host.

const AGAIN_MS = 1000;
const AGAIN_UNSEEN_MS = 10_000;

/** Calls `receive` with `{state}`, or with `{trouble}`: "offline" or "signed-out". */
export function subscribe(url, receive) {
  if (navigator.locks && globalThis.BroadcastChannel) share(url, receive);
  else poll(url, receive);
}

function share(url, receive) {
  const channel = new BroadcastChannel(url);
  channel.onmessage = (event) => receive(event.data);
  const tellAll = (news) => {
    channel.postMessage(news);
    receive(news);
  };

  let claim;
  function lead() {
    claim?.abort();
    const { signal } = (claim = new AbortController());
    // The tab in view takes over, because a phone freezes the others.
    const options = document.hidden ? { signal } : { steal: true };
    hold(options, signal);
  }
  async function hold(options, signal) {
    const lost = new AbortController();
    const over = AbortSignal.any([signal, lost.signal]);
    try {
      await navigator.locks.request(url, options, () => {
        listen(url, tellAll, over, () => AGAIN_MS);
        return over.aborted || new Promise((release) => over.addEventListener("abort", release));
      });
    } catch (error) {
      lost.abort();
      if (error.name !== "AbortError") poll(url, receive);
      else if (!signal.aborted) hold({ signal }, signal);
    }
  }
  nowAndWhenShown(lead);
}

// Plain http has no locks, except on localhost. Short requests keep no connection busy.
function poll(url, receive) {
  let round;
  nowAndWhenShown(() => {
    round?.abort();
    round = new AbortController();
    const delay = () => (document.hidden ? AGAIN_UNSEEN_MS : AGAIN_MS);
    listen(`${url}?once`, receive, round.signal, delay);
  });
}

// EventSource would reconnect by itself, but gives up at a proxy's first error page.
function listen(url, receive, signal, delay) {
  if (signal.aborted) return;
  const source = new EventSource(url);
  const close = () => source.close();
  signal.addEventListener("abort", close);

  let heard = false;
  source.onmessage = (event) => {
    heard = true;
    receive({ state: JSON.parse(event.data) });
  };
  source.onerror = async () => {
    signal.removeEventListener("abort", close);
    close();
    const trouble = heard ? null : await diagnose(url);
    if (trouble && !signal.aborted) receive({ trouble });
    if (trouble !== "signed-out") setTimeout(listen, delay(), url, receive, signal, delay);
  };
}

async function diagnose(url) {
  const options = { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(10_000) };
  const response = await fetch(url, options).catch(() => null);
  if (response?.type === "opaqueredirect") return "signed-out";
  return response?.ok ? null : "offline";
}

function nowAndWhenShown(start) {
  start();
  document.addEventListener("visibilitychange", () => document.hidden || start());
}
