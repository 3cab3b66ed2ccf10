"""Splitting a text into pieces, with nothing left over."""

import re
from dataclasses import dataclass
from typing import TypeVar

from assistant.dates import chinese, english
from assistant.dates.pieces import Clock, DateError, Piece
from assistant.dates.zones import ZONE_ADVICE, Named, split_zone

# Longer than any real phrase. The cap also bounds the work that every pattern can do.
MAX_LENGTH = 200
_EXAMPLE = 'Write it like "next Tuesday at 2pm" or "5 January 14:00".'

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SPELLINGS = {**_FULL_WIDTH, **chinese.SPELLINGS, ord("’"): ord("'")}
_HAN = "[\u4e00-\u9fff]"
# "周一 一点" keeps its meaning without the gap, because a weekday takes exactly one character.
_GAP_BESIDE_HAN = re.compile(rf"(?<={_HAN}) | (?={_HAN})")
_SEPARATORS = " ,()、"

_P = TypeVar("_P", bound=Piece)


@dataclass(frozen=True)
class Phrase:
    text: str
    pieces: tuple[Piece, ...]
    zone: Named | None = None

    def get(self, kind: type[_P]) -> _P | None:
        return next((piece for piece in self.pieces if isinstance(piece, kind)), None)

    def has_only(self, *kinds: type[Piece]) -> bool:
        return all(isinstance(piece, kinds) for piece in self.pieces)


def normalise(text: str) -> str:
    """Return the text in the one spelling that the rules know."""
    text = " ".join(text.split())
    if len(text) > MAX_LENGTH:
        raise DateError(f"That is too long to be a date or a time. {_EXAMPLE}")
    # Errors quote the text, so it has to be safe to print and to store.
    text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    return _GAP_BESIDE_HAN.sub("", text.translate(_SPELLINGS).lower()).rstrip(".。")


def read_phrase(whole: str) -> Phrase:
    """Read a normalised text from left to right, taking the longest rule at each point."""
    text, zone = split_zone(whole)
    pieces: list[Piece] = []
    position = 0
    while position < len(text):
        if text[position] in _SEPARATORS:
            position += 1
            continue
        matches = english.RULES.matches(text, position) + chinese.RULES.matches(text, position)
        if not matches:
            raise _unreadable(text[position:], pieces)
        match, read = max(matches, key=lambda found: found[0].end())
        pieces.extend(read(match))
        position = match.end()
    if not pieces:
        raise DateError(f"No date or time was given. {_EXAMPLE}")
    distinct = tuple(dict.fromkeys(pieces))
    if len({type(piece) for piece in distinct}) < len(distinct):
        raise DateError(f'"{whole}" names more than one day or time. Give just one.')
    return Phrase(whole, distinct, zone)


def _unreadable(rest: str, before: list[Piece]) -> DateError:
    advice = _EXAMPLE
    if "时间" in rest or "time" in rest or any(isinstance(piece, Clock) for piece in before):
        # With the example alone, the zone would be dropped and the wrong hour booked.
        advice += f" If it is a time zone, it is not known, and must not be left out. {ZONE_ADVICE}"
    return DateError(f'"{rest}" cannot be read as a date or a time. {advice}')
