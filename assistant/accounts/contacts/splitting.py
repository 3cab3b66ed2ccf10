"""Cutting a .vcf file into cards, each of which can be read, or stored, by itself."""

import re
from collections.abc import Iterator

from assistant.accounts import text

_LINE_END = re.compile(rb"\r*\n|\r")
# Files that were joined end to end may lack a line break, or keep a byte order mark.
_JOINT = re.compile(rb"(?i)(?<=END:VCARD)\s*(?:\xef\xbb\xbf)?(?=BEGIN:VCARD)")
_FOLD = re.compile(rb"\r\n[ \t]")


def split(content: bytes) -> list[tuple[bytes, str]]:
    """Each card in UTF-8 or the charsets it declares, with the encoding guessed for it, if any."""
    cards = list(_cut(text.without_bom(content)))
    legacy = {card: None for card in cards if not in_utf8(card) and b"CHARSET=" not in card.upper()}
    guess = text.guess_encoding(b"".join(legacy)) if legacy else ""
    return [
        (_FOLD.sub(b"", card).decode(guess, "replace").encode(), guess)
        if card in legacy
        else (card, "")
        for card in cards
    ]


def in_utf8(card: bytes) -> bool:
    # Some programs fold a line in the middle of a character.
    return text.is_utf8(_FOLD.sub(b"", card))


def _cut(content: bytes) -> Iterator[bytes]:
    """A card that has lost its first or last line comes out too, so that it can be named."""
    lines: list[bytes] = []
    depth = 0
    for line in _LINE_END.split(_JOINT.sub(b"\n", content)):
        marker = line.rstrip().upper()
        if marker == b"BEGIN:VCARD" or (not depth and marker.strip() == b"BEGIN:VCARD"):
            # In vCard 2.1 a card may hold the card of the person's agent.
            if not (depth and lines[-1].upper().startswith(b"AGENT")):
                if depth:
                    yield _joined(lines)
                lines, depth = [], 0
            depth += 1
        lines.append(line.strip() if marker.endswith(b":VCARD") else line)
        if marker == b"END:VCARD":
            depth = max(depth - 1, 0)
            if not depth:
                yield _joined(lines)
                lines = []
    if depth:
        yield _joined(lines)


def _joined(lines: list[bytes]) -> bytes:
    return b"\r\n".join([*lines, b""])
