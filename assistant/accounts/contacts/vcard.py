"""What a vCard (2.1, 3.0 or 4.0) says about a person or a group."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from assistant.accounts.contacts import Contact, properties
from assistant.accounts.contacts.names import read_addresses, shown
from assistant.accounts.contacts.properties import Property

_KIND = ("KIND", "X-ADDRESSBOOKSERVER-KIND")
_MEMBER = ("MEMBER", "X-ADDRESSBOOKSERVER-MEMBER")
_WANTED = {"FN", "N", "NICKNAME", "EMAIL", "CATEGORIES", "UID", *_KIND, *_MEMBER}
# Google and Android put people in these by themselves.
_SYSTEM_GROUPS = {"mycontacts", "my contacts", "starred", "starred in android"}
_UNRANKED = 101  # PREF runs from 1 to 100


@dataclass(frozen=True)
class Card:
    contact: Contact
    uid: str = ""
    members: tuple[str, ...] | None = None  # None for a person
    where: str = field(default="", compare=False)
    fault: str = field(default="", compare=False)  # why the card cannot be relied on
    not_addresses: tuple[str, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        name = shown(self.contact.name or "".join(self.contact.emails[:1]))
        return f"“{name}”, {self.where}" if name else self.where


def unreadable(where: str, fault: str) -> Card:
    return Card(Contact("", ()), where=where, fault=fault)


def read_all(content: bytes, source: str) -> list[Card]:
    cards, encoding = properties.split(content)
    if not cards:
        return [unreadable(source, "it holds no vCard")] if content.strip() else []
    return [read(card, encoding, f"card {n} of {source}") for n, card in enumerate(cards, 1)]


def read(content: bytes, encoding: str, where: str) -> Card:
    found, fault = properties.read(content, encoding, _WANTED)

    def each(*names: str) -> list[Property]:
        return [entry for name in names for entry in found.get(name, ())]

    def values(*names: str, separator: str | None = None) -> tuple[str, ...]:
        return _unique(value for entry in each(*names) for value in entry.values(separator))

    family, given, middle, *_ = [*(v for n in each("N")[:1] for v in n.values(";")), "", "", ""]
    emails, preferred = _addresses(each("EMAIL"))
    names = [*values("FN"), " ".join(filter(None, (given, middle, family))), *values("NICKNAME")]
    groups = values("CATEGORIES", separator=",")
    stand_ins = ["ORG"] if emails else ["ORG", "TEL"]
    contact = Contact(
        name=next(filter(None, names), "") or _stand_in(content, encoding, stand_ins),
        emails=emails,
        nicknames=values("NICKNAME", separator=","),
        groups=tuple(group for group in groups if group.lower() not in _SYSTEM_GROUPS),
        preferred=preferred,
        parts=tuple(filter(None, (family, given, middle))),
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


def _stand_in(content: bytes, encoding: str, names: list[str]) -> str:
    """What a phone shows for a card without a name. A fault in these spoils no card."""
    found, _ = properties.read(content, encoding, names)
    values = (
        value for name in names for entry in found.get(name, ()) for value in entry.values(";")
    )
    return next(filter(None, values), "")


def _addresses(entries: list[Property]) -> tuple[tuple[str, ...], bool]:
    """The addresses, best first, and whether the first outranks all others."""
    ranks: dict[str, tuple[int, str]] = {}
    for entry in sorted(entries, key=_rank):
        for address in read_addresses(entry.value):
            ranks.setdefault(address.lower(), (_rank(entry), address))
    ranked = list(ranks.values())
    return tuple(address for _, address in ranked), len(ranked) > 1 and ranked[0][0] < ranked[1][0]


def _rank(entry: Property) -> int:
    return min(_ranks(entry.parameters), default=_UNRANKED)


def _ranks(parameters: Iterable[str]) -> Iterator[int]:
    for parameter in parameters:
        name, _, value = parameter.partition("=")
        if name == "PREF" or parameter == "TYPE=PREF":
            yield int(value[:3]) if value.isdecimal() else 1


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))
