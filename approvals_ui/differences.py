"""What an edit changed, word by word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

# Comparing takes time by the square of the length, so a long rewritten stretch is shown whole.
MOST_TOKENS = 1500
# Chinese and Japanese put no spaces between words.
_TOKEN = re.compile(r"\s+|[\u3000-\u9fff]|[^\s\u3000-\u9fff]+")


@dataclass(frozen=True)
class Piece:
    change: Literal["kept", "removed", "added"]
    text: str


def difference(before: str, after: str) -> list[Piece]:
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    pieces = [
        Piece("kept", "".join(old[:head])),
        *_compared(old[head : len(old) - tail], new[head : len(new) - tail]),
        Piece("kept", "".join(old[len(old) - tail :])),
    ]
    return [piece for piece in pieces if piece.text]


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _compared(old: list[str], new: list[str]) -> Iterator[Piece]:
    if max(len(old), len(new)) > MOST_TOKENS:
        yield from (Piece("removed", "".join(old)), Piece("added", "".join(new)))
        return
    for tag, a, b, c, d in SequenceMatcher(str.isspace, old, new).get_opcodes():
        yield Piece("kept" if tag == "equal" else "removed", "".join(old[a:b]))
        if tag != "equal":
            yield Piece("added", "".join(new[c:d]))
