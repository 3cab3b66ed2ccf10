"""A name in a search also stands for its addresses, since much mail bears no name beside them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts import Person
from assistant.accounts.contacts.directory import Directory
from assistant.accounts.mail import Query, Summary

_MAX_ADDRESSES = 10  # each is a search of its own, and a name with more means nobody in particular


@dataclass(frozen=True)
class _ByAddress(Query):
    """A mailbox also finds an address inside a longer one, which is someone else's."""

    whole: tuple[str, ...] = ()  # the fields in which an address stands for a name


def widened(readings: Sequence[Query], directory: Directory) -> list[Query]:
    """The readings, and after them the same with each address in a name's place."""
    every = list(readings)
    for part in ("sender", "recipient"):
        addresses = _addresses(getattr(readings[0], part), directory, past=part == "recipient")
        every += [_with(query, part, address) for query in every for address in addresses]
    return every


def is_near_miss(query: Query, mail: Summary) -> bool:
    """Whether the mail was found only for an address that holds the one that is meant."""
    people: dict[str, Sequence[Person]] = {
        "sender": [mail.sender] if mail.sender else [],
        "recipient": [*mail.to, *mail.cc],
    }
    for part in query.whole if isinstance(query, _ByAddress) else ():
        meant = getattr(query, part)
        holders = [each.address.lower() for each in people[part] if meant in str(each).lower()]
        if holders and meant not in holders:  # with none, it was in Bcc
            return True
    return False


def _addresses(name: str, directory: Directory, *, past: bool) -> list[str]:
    """Those that the name would not find by itself."""
    found: set[str] = set()
    if name.strip() and "@" not in name:
        with suppress(AccountError):  # mail can be searched while the address book is away
            found = directory.in_book(name)
        if past and not found:
            found = {each.emails[0].lower() for each in directory.in_past_mail(name)}
    words = name.lower().split()
    others = sorted(each for each in found if not all(word in each for word in words))
    return others if len(others) <= _MAX_ADDRESSES else []


def _with(query: Query, part: str, address: str) -> Query:
    known = _ByAddress(**vars(query))
    known = replace(known, whole=(*known.whole, part))
    return replace(known, sender=address) if part == "sender" else replace(known, recipient=address)
