"""Writing a contact's details into a vCard. Every line that they do not touch stays as it is."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from vobject.base import backslashEscape, foldOneLine

from assistant.accounts.contacts import Details, Phone, vcard
from assistant.accounts.contacts.names import name_words, read_addresses
from assistant.accounts.contacts.vcard import Property

_NEW = "BEGIN:VCARD\r\nVERSION:3.0\r\nUID:{uid}\r\nFN:{name}\r\nN:;;;;\r\nEND:VCARD\r\n"
_HEAD = re.compile(rb'(?:"[^"]*"|[^:"])*')  # a line's group, name and parameters
_CODING = re.compile(r";((CHARSET|ENCODING)=[^;]*|QUOTED-PRINTABLE)", re.IGNORECASE)
_TYPES = {label: word for word, label in vcard.PHONE_LABELS.items()}
_TELLING = ("N", "EMAIL", "TEL")

_Value = TypeVar("_Value", str, Phone)


def created(details: Details, uid: str) -> bytes:
    """Servers refuse a card without FN, so an address stands in for a missing name."""
    empty = _NEW.format(uid=uid, name=backslashEscape("".join(details.emails[:1])))
    return changed(empty.encode(), "utf-8", Details(), details)


def telling_lines(content: bytes, encoding: str) -> str:
    """For `changed` to put back later. In Latin-1, any bytes pass as text."""
    lines = (it.content for it in _Card(content, encoding).lines if it.name in _TELLING)
    return b"".join(lines).decode("latin-1")


def changed(
    content: bytes, encoding: str, before: Details, after: Details, earlier_lines: str = ""
) -> bytes:
    """`content` is one card as `vcard.split` gives it, and `before` is what it says."""
    card = _Card(content, encoding)
    earlier = _Card(f"BEGIN:VCARD\r\n{earlier_lines}END:VCARD\r\n".encode("latin-1"), encoding)
    if after.name != before.name and not _named_as_before(card, earlier, before.name, after.name):
        _rename(card, after)
    emails = _put_back(card, earlier, "EMAIL", _addresses, before.emails, after.emails)
    _change_emails(card, (*before.emails, *emails), after.emails)
    phones = _put_back(card, earlier, "TEL", _phones, before.phones, after.phones)
    for line in card.find("TEL", lambda it: vcard.phone(it) in {*before.phones} - {*after.phones}):
        card.lines.remove(line)
    for phone in after.phones:
        if phone not in (*before.phones, *phones):
            card.add(_phone_head(phone, card.version), [phone.number])
    if after.title != before.title:
        card.put("TITLE", [after.title])
    if after.company != before.company:
        card.put("ORG", [after.company, *card.components("ORG")[1:]])
    if after.zone != before.zone:
        for line in card.find("TZ"):
            card.lines.remove(line)
        # Before version 4, a zone is an offset unless it says otherwise.
        card.add("TZ" if card.version == "4.0" else "TZ;VALUE=text", [after.zone])
    return b"".join(line.content for line in card.lines)


def _put_back(
    card: "_Card",
    earlier: "_Card",
    name: str,
    values: Callable[[Property], Sequence[_Value]],
    before: Sequence[_Value],
    after: Sequence[_Value],
) -> list[_Value]:
    """Give the values that come back their earlier lines, in their earlier order. Returns them."""

    def ranked(one: _Card) -> set[_Value]:
        return {value for line in one.find(name, vcard.is_ranked) for value in values(line.entry)}

    if ranked(card).intersection(after) - ranked(earlier):
        return []  # the person has since preferred another, which an earlier rank could beat
    back: list[_Value] = []
    later: set[_Value] = set()  # the values of the lines that followed it
    for line in reversed(earlier.find(name)):
        own: Sequence[_Value] = values(line.entry)
        if own and {*own} <= {*after} - {*before, *back}:
            following = card.find(name, lambda it: not later.isdisjoint(values(it)))
            card.lines.insert(card.lines.index(following[0]) if following else -1, line)
            back += own
        later.update(own)
    return back


def _named_as_before(card: "_Card", earlier: "_Card", present: str, name: str) -> bool:
    """Put the name back with its earlier parts, unless someone has changed the parts since."""
    parts = _parts(earlier)
    if not (name and any(parts) and name_parts(present, parts) == _parts(card)):
        return False
    card.put("FN", [name])
    card.put("N", parts)
    return True


def _parts(card: "_Card") -> list[str]:
    return [*card.components("N"), *[""] * 5][:5]


def _rename(card: "_Card", details: Details) -> None:
    card.put("FN", [details.name or "".join(details.emails[:1])])
    before = _parts(card)
    if not details.name:
        for line in card.find("N"):
            line.content = b"N:;;;;\r\n"  # version 3 requires the line
    elif (after := name_parts(details.name, before)) != before:
        card.put("N", after)


def name_parts(name: str, before: list[str]) -> list[str]:
    """The family, given and middle names, the prefix and the suffix, after a change of name."""
    family, given, middle, prefix, suffix = before
    if name_words(" ".join(before)) == name_words(name):
        return before
    # A title or a middle name that is still in the name stays in its own part.
    words = name.split()
    middle = middle if name_words(middle) <= name_words(" ".join(words[1:])) else ""
    apart = name_words(f"{middle} {prefix} {suffix}")
    plain = " ".join(it for it in words if not (name_words(it) and name_words(it) <= apart)) or name
    family, comma, given = plain.strip(",").partition(", ")
    if not comma:
        given, _, family = family.rpartition(" ")
    return [family, given, middle, prefix, suffix]


def _change_emails(card: "_Card", before: Sequence[str], after: Sequence[str]) -> None:
    """A new address takes the line of one that goes, and so its label and its rank."""
    gone = {address.lower() for address in before if address not in after}
    new = [address for address in after if address not in before]
    for line in card.find("EMAIL", lambda it: bool(gone & {*map(str.lower, _addresses(it))})):
        kept = [each for each in _addresses(line.entry) if each.lower() not in gone]
        card.rewrite(line, [", ".join(kept) or (new.pop(0) if new else "")])
    for address in new:
        card.add("EMAIL", [address])


def _addresses(entry: Property) -> list[str]:
    return read_addresses(entry.value)


def _phones(entry: Property) -> list[Phone]:
    return [vcard.phone(entry)]


def _phone_head(phone: Phone, version: str) -> str:
    prefix = ";" if version == "2.1" else ";TYPE="
    return "TEL" + "".join(prefix + _TYPES[word] for word in phone.label.split())


@dataclass(eq=False)
class _Line:
    content: bytes  # with its folds and its end
    name: str = ""  # empty for all that is never changed
    entry: Property = Property("", frozenset())  # noqa: RUF009 (it is frozen)


class _Card:
    def __init__(self, content: bytes, encoding: str) -> None:
        self.lines = list(_read(content, encoding))
        self.version = "".join(self.components("VERSION"))
        self._takes_utf8 = self.version != "2.1" and encoding == "utf-8"

    def find(self, name: str, test: Callable[[Property], bool] = bool) -> list[_Line]:
        return [it for it in self.lines if it.name == name and it.entry.value and test(it.entry)]

    def components(self, name: str) -> list[str]:
        return [value for line in self.find(name)[:1] for value in line.entry.values(";")]

    def put(self, name: str, components: list[str]) -> None:
        blank = (line for line in self.lines if line.name == name)
        if line := next(iter(self.find(name) or blank), None):
            self.rewrite(line, components)
        else:
            self.add(name, components)

    def add(self, head: str, components: list[str]) -> None:
        self.lines.insert(-1, _Line(self._written(head, components)))

    def rewrite(self, line: _Line, components: list[str]) -> None:
        head = _HEAD.findall(re.sub(rb"\r\n[ \t]", b"", line.content))[0].decode(errors="replace")
        line.content = self._written(_CODING.sub("", head), components)

    def _written(self, head: str, components: list[str]) -> bytes:
        if not any(components):
            return b""
        value = ";".join(map(backslashEscape, components))
        if not (value.isascii() or self._takes_utf8):
            # In ASCII, it reads the same whichever encoding the rest of the file is in.
            quoted = "".join(f"={byte:02X}" for byte in value.encode())
            return f"{head};CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:{quoted}\r\n".encode()
        folded = io.StringIO()
        foldOneLine(folded, f"{head}:{value}")
        return folded.getvalue().encode()


def _read(content: bytes, encoding: str) -> Iterator[_Line]:
    depth = 0  # in version 2.1, a card may hold another
    for line in _logical_lines(content):
        depth += {b"BEGIN:VCARD": 1, b"END:VCARD": -1}.get(line.strip().upper(), 0)
        found, _ = vcard.properties(
            line, encoding, {*vcard.DESCRIBING, "FN", "N", "EMAIL", "VERSION"}
        )
        named = [_Line(line, name, entry) for name in found for entry in found[name]]
        yield named[0] if named and depth == 1 else _Line(line)


def _logical_lines(content: bytes) -> Iterator[bytes]:
    held: list[bytes] = []
    for line in content.splitlines(keepends=True):
        soft_break = held and held[-1].endswith(b"=\r\n") and b"QUOTED-PRINTABLE" in held[0].upper()
        if held and not (soft_break or line.startswith((b" ", b"\t"))):
            yield b"".join(held)
            held = []
        held.append(line)
    yield b"".join(held)
