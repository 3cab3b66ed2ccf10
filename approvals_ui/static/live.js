// Keeps a signed-in page current. Every page also works without this.
import { checkChosenFiles } from "./attaching.js";
import { delegateOf, keepDraftsAcrossDecisions } from "./drafts.js";
import { guardDecisions } from "./guard.js";
import { offerReload, shareDownloads } from "./installed.js";
import { listenToKeys } from "./keys.js";
import { showProgress } from "./progress.js";
import { subscribe } from "./stream.js";
import { switchThemesInPlace } from "./themes.js";
import { tickInPlace } from "./ticks.js";
import { followPage } from "./updates.js";

const title = document.title;
const byId = (id) => document.getElementById(id);
const showCount = (count) => (document.title = count ? `(${count}) ${title}` : title);

let progress = {};
const pageIsAt = followPage(() => showProgress(progress));

checkChosenFiles(byId("live").dataset);
guardDecisions();
keepDraftsAcrossDecisions();
listenToKeys();
offerReload();
shareDownloads(byId("live-file"));
switchThemesInPlace();
tickInPlace();
showCount(Number(byId("nav").dataset.waiting));

subscribe(byId("live").dataset.stream, ({ trouble, state }) => {
  byId("live-offline").hidden = trouble !== "offline";
  const replaced = state && state.delegate !== delegateOf(document);
  byId("live-signed-out").hidden = !(replaced || trouble === "signed-out");
  if (!state || replaced) return;
  progress = state.progress;
  showProgress(progress);
  showCount(state.waiting);
  pageIsAt(state.version);
});
