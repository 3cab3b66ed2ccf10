"""Putting other people's words into a message, so that they stay words."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from assistant.features.chat.messenger import Message, Messenger, Span

Line = Sequence[Span | str]  # a bare string is Countersign's own words

_BAR = "│ "
# Blank or without effect to the eye, though their Unicode category does not say so.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_UNSEEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Emoji are built with these, and so are words in Persian and in Indian scripts.
_JOINING = re.compile("[\ufe0e\ufe0f]\u200d?|[\u200c\u200d]")
_UNUSUAL = re.compile(f"{_JOINING.pattern}|\r\n|[^\n\t -~]")


def visible(text: str) -> str:
    """Each character that hides, or reorders others, is replaced by its number."""

    def shown(found: re.Match[str]) -> str:
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        joins = after == "\u20e3" or not (before.isascii() or _hides(before))
        if found[0] == "\r\n" or not _hides(found[0][0]) or (joins and _JOINING.match(found[0])):
            return found[0]
        return "".join(f"⟨U+{ord(each):04X}⟩" for each in found[0])

    return _UNUSUAL.sub(shown, text)


def _hides(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN or bool(_BLANK.match(character))


def strong(text: str) -> Span:
    return Span(text, "strong")


def quoted(text: str) -> Span:
    return Span(re.sub(r"\r?\n", " ", text), "quoted")


def short(text: str, limit: int = 150) -> Span:
    line = " ".join(text.split())
    return quoted(line if len(line) <= limit else f"{line[: limit - 1]}…")


def block(text: str) -> Span:
    """The bar keeps a line from passing for one of ours where faces are lost, as in a preview."""
    return Span("\n".join(_BAR + line for line in re.split(r"\r?\n", text.rstrip("\n"))), "block")


def hides_something(lines: Iterable[Line]) -> bool:
    return any(visible(span.text) != span.text for line in lines for span in _spans(line))


def message(*lines: Line) -> Message:
    spans = [span for line in lines for span in (*_spans(line), Span("\n"))]
    return Message(tuple(replace(span, text=visible(span.text)) for span in spans[:-1]))


def split(messenger: Messenger, whole: Message, ending: str = "") -> tuple[Message, Message | None]:
    """As much as fits, followed by `ending` if that is not all, and the rest."""
    if messenger.fits(whole):
        return whole, None

    def beginning(length: int) -> Message:
        return replace(whole, spans=(*_between(whole, 0, length), Span(ending)))

    total = sum(len(span.text) for span in whole.spans)
    length = bisect_left(range(total), True, key=lambda n: not messenger.fits(beginning(n))) - 1
    return beginning(length), Message(_between(whole, length, total))


def _between(whole: Message, start: int, end: int) -> tuple[Span, ...]:
    spans, offset = [], 0
    for span in whole.spans:
        if text := span.text[max(start - offset, 0) : max(end - offset, 0)]:
            spans.append(replace(span, text=text))
        offset += len(span.text)
    return tuple(spans)


def _spans(line: Line) -> list[Span]:
    return [Span(part) if isinstance(part, str) else part for part in line]
