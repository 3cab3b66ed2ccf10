// Making the live regions of the page equal to those of a fresh copy, as far as that disturbs nobody.
import { DISMISS_ALL_IN_USE, OUTGOING_IN_USE, UNDECIDED, all, precedes, within } from "./cards.js";
import { typedFields } from "./drafts.js";

// A card that has been decided is not among these, even if it is stuck: its result shows at once.
const DECIDABLE = `${UNDECIDED}:is(.pending, .unknown), form.all`;

const isRegion = (element) => element.hasAttribute("data-live");
const version = (element) => element.dataset.version ?? element.textContent;

export function inUse() {
  const decidable = all(DECIDABLE).filter(
    (element) =>
      element.matches(":hover, :has(:checked, details.panel[open])") ||
      element.contains(document.activeElement) ||
      typedFields(element).length,
  );
  return [...decidable, ...all(OUTGOING_IN_USE), ...all(DISMISS_ALL_IN_USE)];
}

/** Returns the changes that were held back for the sake of the elements in `spared`. */
export function merge(page, spared) {
  const outermost = all("[data-live]").filter((each) => !each.parentElement.closest("[data-live]"));
  return outermost.flatMap((shown) => {
    const fresh = page.getElementById(shown.id);
    return fresh ? mergeRegion(shown, fresh, spared) : [];
  });
}

function mergeRegion(region, freshRegion, spared) {
  const pairs = pairUp(region, freshRegion);
  const nested = pairs.filter(({ shown, fresh }) => shown && fresh && isRegion(fresh));
  const changes = pairs.filter(
    ({ shown, fresh }) => !shown || !fresh || (!isRegion(fresh) && version(shown) !== version(fresh)),
  );
  const held = changes.filter((change) => disturbs(change, region, spared));
  // What comes or goes along with a held card, such as "Nothing waits", would contradict it.
  const free = changes.filter(
    (change) =>
      !held.includes(change) &&
      (!held.length || (change.fresh && (change.shown || hasCards(change.fresh)))),
  );
  // Additions come first, while the neighbours that mark their places are still there.
  for (const { fresh, next } of free.filter(({ shown }) => !shown)) {
    region.insertBefore(document.importNode(fresh, true), next);
  }
  for (const { shown, fresh } of free.filter(({ shown }) => shown)) {
    shown.replaceWith(...(fresh ? [document.importNode(fresh, true)] : []));
  }
  if (!spared.length) putInOrder(region, freshRegion);
  return [...held, ...nested.flatMap(({ shown, fresh }) => mergeRegion(shown, fresh, spared))];
}

/** Each child as shown and as it should be. `next` is the shown child that a new one precedes. */
function pairUp(region, freshRegion) {
  const unpaired = new Map([...region.children].map((child) => [child.id, child]));
  const pairs = [];
  let next = null;
  for (const fresh of [...freshRegion.children].reverse()) {
    const shown = unpaired.get(fresh.id);
    unpaired.delete(fresh.id);
    pairs.unshift({ shown, fresh, next });
    next = shown ?? next;
  }
  return [...pairs, ...[...unpaired.values()].map((shown) => ({ shown }))];
}

function disturbs({ shown, fresh, next }, region, spared) {
  if (spared.includes(region)) return true;
  if (shown && spared.some((element) => shown.contains(element))) return true;
  if ((shown && fresh) || !hasCards(shown ?? fresh)) return false;
  const place = shown ?? next;
  return spared.some((element) =>
    place
      ? place === element || precedes(place, element)
      : !region.contains(element) && precedes(region, element),
  );
}

const hasCards = (element) => within(element, UNDECIDED).length > 0;

function putInOrder(region, freshRegion) {
  [...freshRegion.children].forEach(({ id }, index) => {
    const there = region.children[index];
    if (there.id !== id) there.before([...region.children].find((child) => child.id === id));
  });
}
