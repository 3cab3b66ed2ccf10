// What the other modules need to know about cards.

export const CARD = "article.card[id]";
export const UNDECIDED = `${CARD}.needs-you`;
export const CONTROL = "main :is(button, a.button)";
export const OUTGOING_IN_USE = "#outgoing:is(:hover, :focus-within)";
export const DISMISS_ALL_IN_USE = "#bulletins-heading:has(button:hover, button:focus)";

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Like `all`, but the element itself counts too. */
export const within = (element, selector) =>
  element.matches(selector) ? [element] : all(selector, element);

export const precedes = (one, other) =>
  Boolean(one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);

export const focusedCard = () => document.activeElement?.closest(CARD);

/** The cards that a form decides on: the one that it is in, or those that lend it a field. */
export function cardsOf(form) {
  const fields = [...form.elements].filter((field) => field.type !== "checkbox" || field.checked);
  return [...new Set(fields.map((field) => field.closest(UNDECIDED)).filter(Boolean))];
}
