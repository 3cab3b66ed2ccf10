"""The lines of one vCard, decoded.

vobject's reader for whole cards gives up on a card for the sake of its photo or of a stray line
in a note. So its reader for lines is used, and only on the properties that are needed.
"""

import io
import quopri
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from vobject.base import ParseError, getLogicalLines, parseLine
from vobject.icalendar import stringToTextValues

from assistant.accounts import text
from assistant.accounts.contacts.splitting import in_utf8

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


def read(card: bytes, wanted: Collection[str]) -> tuple[dict[str, list[Property]], str]:
    """The wanted properties by name, and what is wrong with the card, if anything."""
    found = defaultdict(list)
    fault, depth, utf8 = "", 0, in_utf8(card)
    # Latin-1 keeps the bytes as they are until each line has said which charset it is in.
    for line, _ in getLogicalLines(io.StringIO(card.decode("latin-1"))):
        depth += {"BEGIN:VCARD": 1, "END:VCARD": -1}.get(line.upper(), 0)
        name = match[1].upper() if (match := _NAME.match(line)) else ""
        if name in wanted and depth <= 1:
            try:
                found[name].append(_property(line, utf8))
            except ParseError:
                fault = f"its {name} line is not valid"
            except (LookupError, ValueError):
                fault = f"its {name} is not in the CHARSET that it names"
    if depth:
        fault = "it is cut off before END:VCARD" if depth > 0 else "it has no BEGIN:VCARD"
    return found, fault


def _property(line: str, utf8: bool) -> Property:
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
    elif utf8 and not raw.isascii():
        charset = "utf-8"  # an editor that saves the file again leaves CHARSET as it was
    charset = charset or ("utf-8" if text.is_utf8(raw) else text.guess_encoding(raw))
    # The round trip refuses the lone surrogates that a few codecs let through.
    return Property(raw.decode(charset).encode().decode(), parameters)
