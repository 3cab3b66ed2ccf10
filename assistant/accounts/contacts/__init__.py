"""What Countersign needs of an address book."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from assistant.accounts.connecting import Start
from assistant.accounts.contacts.names import job_words, known_as, name_words
from assistant.accounts.naming import MAIN


@dataclass(frozen=True)
class Person:
    address: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.name else self.address

    def matches(self, words: str) -> bool:
        """Whether `words` is the address, or each of them is a whole word of the name."""
        if "@" in words:
            return words.strip().lower() == self.address.lower()
        wanted = name_words(words)
        return bool(wanted) and wanted <= known_as(self.name or self.address.partition("@")[0])


@dataclass(frozen=True)
class Phone:
    number: str
    label: str = ""  # any of the words home, work, mobile, fax and pager

    def __str__(self) -> str:
        return f"{self.number} ({self.label})" if self.label else self.number


@dataclass(frozen=True)
class Details:
    """The part of a contact that can be changed here."""

    name: str = ""
    emails: tuple[str, ...] = ()
    phones: tuple[Phone, ...] = ()
    title: str = ""
    company: str = ""
    zone: str = ""


@dataclass(frozen=True)
class Contact:
    name: str  # empty if there is only an address
    emails: tuple[str, ...]  # the preferred one first
    nicknames: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    preferred: bool = False  # whether the first of several addresses is given as the one to use
    parts: tuple[str, ...] = ()  # the family, given and middle names, where they are told apart
    phones: tuple[Phone, ...] = ()  # the preferred one first
    title: str = ""
    roles: tuple[str, ...] = ()  # and any further titles
    company: str = ""
    units: tuple[str, ...] = ()  # of the company, and any further companies
    zone: str = ""  # as it is stored: an IANA name, an offset such as UTC-05:00, or free words
    id: str = field(default="", compare=False)  # empty for someone who is not in the address book
    account: str = field(default=MAIN, compare=False)  # whose address book has that id
    # Of someone whom several accounts know, what each has. The id is that of the first.
    cards: tuple["Contact", ...] = field(default=(), compare=False)

    @property
    def accounts(self) -> list[str]:
        """Those whose address books have them."""
        return [card.account for card in self.cards or (self,) if card.id]

    @property
    def details(self) -> Details:
        return Details(self.name, self.emails, self.phones, self.title, self.company, self.zone)

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.title, *self.roles)))

    @property
    def companies(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.company, *self.units)))

    @cached_property
    def work_words(self) -> frozenset[str]:
        return job_words(" ".join((*self.titles, *self.companies)))

    @cached_property
    def words(self) -> frozenset[str]:
        """The whole words that this contact answers to."""
        names = [self.name] if self.name else [email.partition("@")[0] for email in self.emails]
        return frozenset().union(*map(known_as, (*names, " ".join(self.parts), *self.nicknames)))


@dataclass(frozen=True)
class Group:
    name: str
    members: tuple[Contact, ...]
    missing: tuple[str, ...] = ()  # the members it lists that no readable card stands for
    account: str = MAIN


@dataclass(frozen=True)
class Book:
    contacts: tuple[Contact, ...]
    unreadable: tuple[str, ...] = ()  # each card that could not be read, with the cause
    groups: tuple[Group, ...] = ()
    # By entry of `unreadable`, as much of the card as could be made out.
    remains: Mapping[str, Contact] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        line = f"Contacts: {len(self.contacts):,}. Groups: {len(self.groups):,}."
        if self.unreadable:
            line += f" Unreadable: {len(self.unreadable):,}, such as {self.unreadable[0]}."
        return line


@dataclass(frozen=True)
class Stored:
    contact: Contact
    version: str  # it changes with anything on the contact's card
    book: str
    writable: bool
    lines: str = ""  # of a vCard, those that say more than its details do: labels, ranks and parts


@dataclass(frozen=True)
class Create:
    book: str
    after: Details


@dataclass(frozen=True)
class Update:
    """Only what differs between `before` and `after` is written."""

    contact_id: str
    version: str  # at which the contact said `before`
    before: Details
    after: Details
    earlier_lines: str = ""  # from a `Stored`, if values that it had are to come back as they were

    def shows_in(self, now: Details) -> bool:
        """Whether all that it adds is there and all that it removes is not, whatever else is."""
        before, after, present = map(_entries, (self.before, self.after, now))
        return after - before <= present and present.isdisjoint(before - after)


@dataclass(frozen=True)
class Delete:
    contact_id: str
    version: str


Change = Create | Update | Delete


def _entries(details: Details) -> set[tuple[str, object]]:
    return {
        (name, each)
        for name, value in vars(details).items()
        for each in (value if isinstance(value, tuple) else [value])
        if each
    }


class Changed(Exception):
    """The contact is no longer at the version that was named, so nothing was written."""


class AddressBook(Protocol):
    def read(self) -> Book:
        """Every contact, by name."""

    def books(self) -> list[str]:
        """The names of the books that take new contacts, the usual one first."""

    def find(self, contact_id: str) -> Stored:
        """As it is now. Raises NotFound."""

    def added(self, change: Create, key: str) -> str:
        """The id of the contact that `apply` has added under this key. Empty if there is none."""

    def vet(self, change: Change) -> bool:
        """Raises Declined if the book cannot hold this.

        Says whether `apply` would be harmless to repeat even while an earlier one lands.
        """

    def apply(self, change: Change, key: str, start: Start = lambda: None) -> None:
        """Safe to repeat under the same key. Raises Changed, or Declined for a read-only book."""

    def applied(self, change: Change, key: str) -> bool:
        """Whether an earlier `apply` has had its effect."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""
