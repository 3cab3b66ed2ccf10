"""Cutting a .vcf file into cards, and a card into its decoded properties.

vobject's reader for whole cards gives up on a card for the sake of its photo or of a stray line
in a note. So its reader for lines is used, and only on the properties that are needed.
"""

import io
import quopri
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vobject.base import ParseError, getLogicalLines, parseLine
from vobject.icalendar import stringToTextValues

from assistant.accounts import text

_LINE_END = re.compile(rb"\r*\n|\r")
# Files that were joined end to end may lack a line break, or keep a byte order mark.
_JOINT = re.compile(rb"(?i)(?<=END:VCARD)\s*(?:\xef\xbb\xbf)?(?=BEGIN:VCARD)")
_NAME = re.compile(r"(?:[\w-]+\.)?([\w-]+)[;:]")


@dataclass(frozen=True)
class Property:
    escaped: str
    parameters: frozenset[str]  # in upper case, as "TYPE=PREF" or, in vCard 2.1, as "PREF"

    def values(self, separator: str | None) -> list[str]:
        composed = unicodedata.normalize("NFC", self.escaped)
        return [" ".join(value.split()) for value in stringToTextValues(composed, separator)]

    @property
    def value(self) -> str:
        return self.values(None)[0]


def split(content: bytes) -> tuple[list[bytes], str]:
    """The cards of a file, and the encoding of their lines that declare none."""
    content = text.mend_folds(content)
    encoding = text.encoding_of(content)
    if encoding in text.UNICODE:  # UTF-16 could not be cut at ASCII words
        content, encoding = content.decode(encoding, "replace").encode(), "utf-8"
    return list(_cut(content)), encoding


def read(
    card: bytes, encoding: str, wanted: Collection[str]
) -> tuple[dict[str, list[Property]], str]:
    """The wanted properties by name, and what is wrong with the card, if anything."""
    found = defaultdict(list)
    fault, depth = "", 0
    # Latin-1 keeps the bytes as they are until each line has said which charset it is in.
    for line, _ in getLogicalLines(io.StringIO(card.decode("latin-1"))):
        depth += {"BEGIN:VCARD": 1, "END:VCARD": -1}.get(line.upper(), 0)
        name = match[1].upper() if (match := _NAME.match(line)) else ""
        if name in wanted and depth <= 1:
            try:
                found[name].append(_property(line, encoding))
            except ParseError:
                fault = f"its {name} line is not valid"
            except (LookupError, ValueError):
                fault = f"its {name} is not in the CHARSET that it names"
    if depth:
        fault = "it is cut off before END:VCARD" if depth > 0 else "it has no BEGIN:VCARD"
    return found, fault


def _property(line: str, encoding: str) -> Property:
    _, pairs, value, _ = parseLine(line)
    parameters = frozenset(
        (f"{name}={each.strip()}" if values else name).upper()
        for name, *values in pairs
        for each in ",".join(values).split(",")
    )
    charset = next((p.removeprefix("CHARSET=") for p in parameters if p.startswith("CHARSET=")), "")
    raw = value.encode("latin-1")
    if parameters & {"QUOTED-PRINTABLE", "ENCODING=QUOTED-PRINTABLE"}:
        raw = quopri.decodestring(raw)
        encoding = text.encoding_of(raw)
    elif encoding == "utf-8" and not raw.isascii():
        charset = ""  # an editor that saves the file again leaves CHARSET as it was
    decoded = raw.decode(charset) if charset else raw.decode(encoding, "replace")
    # The round trip refuses the lone surrogates that a few codecs let through.
    return Property(decoded.encode().decode(), parameters)


def _cut(content: bytes) -> Iterator[bytes]:
    """A card that has lost its first or last line comes out too, so that it can be named."""
    lines: list[bytes] = []
    depth = 0
    for line in _LINE_END.split(_JOINT.sub(b"\n", content)):
        word = line.rstrip().upper()
        if word == b"BEGIN:VCARD" or (not depth and word.strip() == b"BEGIN:VCARD"):
            # In vCard 2.1 a card may hold the card of the person's agent.
            if not (depth and lines[-1].upper().startswith(b"AGENT")):
                if depth:
                    yield _joined(lines)
                lines, depth = [], 0
            depth += 1
        lines.append(line.strip() if word.endswith(b":VCARD") else line)
        if word == b"END:VCARD":
            depth = max(depth - 1, 0)
            if not depth:
                yield _joined(lines)
                lines = []
    if depth:
        yield _joined(lines)


def _joined(lines: list[bytes]) -> bytes:
    return b"\r\n".join([*lines, b""])
