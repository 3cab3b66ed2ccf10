"""What a vCard (2.1, 3.0 or 4.0) says about a person or a group."""

import hashlib
import io
import quopri
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from vobject.base import ParseError, getLogicalLines, parseLine
from vobject.icalendar import stringToTextValues

from assistant.accounts import text
from assistant.accounts.connecting import Declined
from assistant.accounts.contacts import Contact, Phone
from assistant.accounts.contacts.names import read_addresses, shown
from assistant.accounts.mail.decoding import clean

_LINE_END = re.compile(rb"\r*\n|\r")
# Files that were joined end to end may lack a line break, or keep a byte order mark.
_JOINT = re.compile(rb"(?i)(?<=END:VCARD)\s*(?:\xef\xbb\xbf)?(?=BEGIN:VCARD)")
_NAME = re.compile(r"(?:[\w-]+\.)?([\w-]+)[;:]")
_KIND = ("KIND", "X-ADDRESSBOOKSERVER-KIND")
_MEMBER = ("MEMBER", "X-ADDRESSBOOKSERVER-MEMBER")
_WANTED = {"FN", "N", "NICKNAME", "EMAIL", "CATEGORIES", "UID", *_KIND, *_MEMBER}
# A fault in one of these spoils no card, since no mail could go astray by it.
DESCRIBING = ("TEL", "TITLE", "ROLE", "ORG", "TZ")
PHONE_LABELS = {"HOME": "home", "WORK": "work", "CELL": "mobile", "FAX": "fax", "PAGER": "pager"}
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?")
# Google and Android put people in these by themselves.
_SYSTEM_GROUPS = {"mycontacts", "my contacts", "starred", "starred in android"}
# These say when and by what a card was written, and nothing about the person.
_NO_DETAILS = {"BEGIN", "END", "VERSION", "PRODID", "REV"}
# A property that names no CHARSET: its name, its parameters, and its value over all its lines.
_UNDECLARED = re.compile(
    rb"(?im)^([\w.-]+)(?![^:\r\n]*CHARSET=)((?:;[^:\r\n]*)?):"
    rb"([^\r\n]*(?:(?:\r\n(?=[ \t])|(?<==)\r\n(?![\w.-]+[;:]))[^\r\n]*)*)"
)
_UNRANKED = 101  # PREF runs from 1 to 100


@dataclass(frozen=True)
class Property:
    escaped: str
    parameters: frozenset[str]  # in upper case, as "TYPE=PREF" or, in vCard 2.1, as "PREF"

    def values(self, separator: str | None) -> list[str]:
        composed = unicodedata.normalize("NFC", clean(self.escaped))
        return [" ".join(value.split()) for value in stringToTextValues(composed, separator)]

    @property
    def value(self) -> str:
        return self.values(None)[0]


def split(content: bytes) -> tuple[list[bytes], str]:
    """The cards of a file, and the encoding of their lines that declare none."""
    content, encoding = _cuttable(content)
    return list(_cut(content)), encoding


def replaced(content: bytes, old: bytes, new: bytes) -> bytes:
    """The file with one card changed, which `old` has as `split` gave it."""
    whole = b"\r\n".join(map(_trimmed, _LINE_END.split(_cuttable(content)[0])))
    if old.rstrip() not in whole:
        raise Declined("This contact's file is not laid out as a vCard should be. Edit it by hand.")
    whole = whole.replace(old.rstrip(), new.rstrip(), 1)
    return whole if b"\r" in content else whole.replace(b"\r\n", b"\n")


def _cuttable(content: bytes) -> tuple[bytes, str]:
    content = text.mend_folds(content)
    encoding = text.encoding_of(content)
    if encoding in text.UNICODE:  # UTF-16 could not be cut at ASCII words
        return content.decode(encoding, "replace").encode(), "utf-8"
    return content, encoding


def undeclared(card: bytes, file_encoding: str) -> bytes:
    """The values whose encoding neither the card names, nor the file's being Unicode settles."""
    return b"\n".join(_open_value(line, file_encoding) for line in _UNDECLARED.finditer(card))


def declared(card: bytes, file_encoding: str, encoding: str) -> bytes:
    """The card with those values in `encoding`. Alone, it is too little to guess from again."""
    if encoding in text.UNICODE:
        return card
    if file_encoding != "utf-8" and not re.search(rb"(?i)CHARSET=|QUOTED-PRINTABLE", card):
        return card.decode(encoding, "replace").encode()

    def with_charset(line: re.Match[bytes]) -> bytes:
        charset = "" if _open_value(line, file_encoding).isascii() else f";CHARSET={encoding}"
        return b"%s%s%s:%s" % (line[1], charset.encode(), line[2], line[3])

    return _UNDECLARED.sub(with_charset, card)


def _open_value(line: re.Match[bytes], file_encoding: str) -> bytes:
    if b"QUOTED-PRINTABLE" in line[2].upper():
        return quopri.decodestring(line[3])
    return b"" if file_encoding == "utf-8" else line[3]


def details(card: bytes, encoding: str) -> frozenset[str]:
    """All that a card says, a line for each property, however it is folded or encoded."""
    starts = map(_NAME.match, card.decode("latin-1").split("\n"))
    names = {start[1].upper() for start in starts if start}
    found, _ = properties(card, encoding, names - _NO_DETAILS)
    return frozenset(f"{name}:{entry.value}" for name in found for entry in found[name])


def properties(
    card: bytes, encoding: str, wanted: Collection[str]
) -> tuple[dict[str, list[Property]], str]:
    """The wanted properties by name, and what is wrong with the card, if anything.

    vobject's reader for whole cards gives up on a card for the sake of its photo or of a stray
    line in a note. So its reader for lines is used, and only on the properties that are needed.
    """
    found = defaultdict(list)
    fault, depth = "", 0
    # Latin-1 keeps the bytes as they are until each line has said which charset it is in.
    for line, _ in getLogicalLines(io.StringIO(card.decode("latin-1"))):
        depth += {"BEGIN:VCARD": 1, "END:VCARD": -1}.get(line.upper(), 0)
        name = match[1].upper() if (match := _NAME.match(line)) else ""
        if name in wanted and depth <= 1:
            try:
                found[name].append(_property(line, encoding))
            except (ParseError, LookupError, ValueError) as error:
                if name not in DESCRIBING:
                    fault = _fault(name, error)
    if depth:
        fault = "it is cut off before END:VCARD" if depth > 0 else "it has no BEGIN:VCARD"
    return found, fault


def _fault(name: str, error: Exception) -> str:
    if isinstance(error, ParseError):
        return f"its {name} line is not valid"
    return f"its {name} is not in the CHARSET that it names"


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
        lines.append(_trimmed(line))
        if word == b"END:VCARD":
            depth = max(depth - 1, 0)
            if not depth:
                yield _joined(lines)
                lines = []
    if depth:
        yield _joined(lines)


def _trimmed(line: bytes) -> bytes:
    return line.strip() if line.rstrip().upper().endswith(b":VCARD") else line


def _joined(lines: list[bytes]) -> bytes:
    return b"\r\n".join([*lines, b""])


@dataclass(frozen=True)
class Card:
    contact: Contact
    uid: str = ""
    members: tuple[str, ...] | None = None  # None for a person
    where: str = field(default="", compare=False)
    fault: str = field(default="", compare=False)  # why the card cannot be relied on
    not_addresses: tuple[str, ...] = field(default=(), compare=False)
    place: str = field(default="", compare=False)  # the name of its file, or its address

    @property
    def label(self) -> str:
        name = shown(self.contact.name or "".join(self.contact.emails[:1]))
        return f"“{name}”, {self.where}" if name else self.where


def unreadable(where: str, fault: str) -> Card:
    return Card(Contact("", ()), where=where, fault=fault)


def read_all(content: bytes, source: str, place: str = "") -> list[Card]:
    contents, encoding = split(content)
    if not contents:
        return [unreadable(source, "it holds no vCard")] if content.strip() else []
    cards, seen = [], set()
    for number, each in enumerate(contents, 1):
        card = read(each, encoding, f"card {number} of {source}")
        own = card.uid if card.uid and card.uid not in seen else number
        seen.add(card.uid)
        cards.append(placed(card, place, own))
    return cards


def placed(card: Card, place: str, own: str | int) -> Card:
    """With its id. `own` tells it from the other cards in that place."""
    contact_id = f"con_{hashlib.sha256(ascii((place, own)).encode()).hexdigest()[:12]}"
    return replace(card, contact=replace(card.contact, id=contact_id), place=place)


def read(content: bytes, encoding: str, where: str) -> Card:
    found, fault = properties(content, encoding, {*_WANTED, *DESCRIBING})
    return card_of(found, where, fault)


def card_of(found: Mapping[str, list[Property]], where: str, fault: str = "") -> Card:
    def each(*names: str) -> list[Property]:
        return [entry for name in names for entry in found.get(name, ())]

    def values(*names: str, separator: str | None = None) -> tuple[str, ...]:
        return _unique(value for entry in each(*names) for value in entry.values(separator))

    family, given, middle, *_ = [*(v for n in each("N")[:1] for v in n.values(";")), "", "", ""]
    emails, preferred = _addresses(each("EMAIL"))
    # FN is required, so a card without a name has its address there.
    named = (name for name in values("FN") if name not in emails)
    names = [*named, " ".join(filter(None, (given, middle, family))), *values("NICKNAME")]
    groups = values("CATEGORIES", separator=",")
    phones = tuple(dict.fromkeys(phone(it) for it in sorted(each("TEL"), key=_rank) if it.value))
    title = "".join(values("TITLE")[:1])
    company, *units = [v for it in each("ORG") if it.value for v in it.values(";")] or [""]
    # A phone shows these for a card without a name.
    names += [company, *units, *(() if emails else (it.number for it in phones))]
    contact = Contact(
        name=next(filter(None, names), ""),
        emails=emails,
        nicknames=values("NICKNAME", separator=","),
        groups=tuple(group for group in groups if group.lower() not in _SYSTEM_GROUPS),
        preferred=preferred,
        parts=tuple(filter(None, (family, given, middle))),
        phones=phones,
        title=title,
        roles=tuple(role for role in values("TITLE", "ROLE") if role != title),
        company=company,
        units=_unique(units),
        zone=_zone("".join(values("TZ")[:1])),
    )
    is_group = "group" in map(str.lower, values(*_KIND))
    return Card(
        contact,
        uid=bare_uid("".join(values("UID")[:1])),
        members=values(*_MEMBER) if is_group else None,
        where=where,
        fault=fault or ("" if contact.name or emails else "it has no name and no address"),
        not_addresses=tuple(value for value in values("EMAIL") if not read_addresses(value)),
    )


def bare_uid(uid: str) -> str:
    """Apple writes a member as a URN, and the member's own UID without that prefix."""
    return uid.lower().removeprefix("urn:uuid:")


def phone(entry: Property) -> Phone:
    number = entry.value
    if number.lower().startswith("tel:"):  # RFC 3966
        number, *parameters = unquote(number[4:]).split(";")
        number += "".join(f" ext. {it[4:]}" for it in parameters if it.lower().startswith("ext="))
    types = {each.removeprefix("TYPE=") for each in entry.parameters}
    return Phone(number, " ".join(label for word, label in PHONE_LABELS.items() if word in types))


def _zone(value: str) -> str:
    offset = _OFFSET.fullmatch(value)
    return f"UTC{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}" if offset else value


def _addresses(entries: list[Property]) -> tuple[tuple[str, ...], bool]:
    """The addresses, best first, and whether the first outranks all others."""
    ranks: dict[str, tuple[int, str]] = {}
    for entry in sorted(entries, key=_rank):
        for address in read_addresses(entry.value):
            ranks.setdefault(address.lower(), (_rank(entry), address))
    ranked = list(ranks.values())
    return tuple(address for _, address in ranked), len(ranked) > 1 and ranked[0][0] < ranked[1][0]


def is_ranked(entry: Property) -> bool:
    return _rank(entry) < _UNRANKED


def _rank(entry: Property) -> int:
    return min(_ranks(entry.parameters), default=_UNRANKED)


def _ranks(parameters: Iterable[str]) -> Iterator[int]:
    for parameter in parameters:
        name, _, value = parameter.partition("=")
        if name == "PREF" or parameter == "TYPE=PREF":
            yield int(value[:3]) if value.isdecimal() else 1


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))
