"""What Countersign needs of an address book."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from assistant.accounts.contacts.names import known_as, name_words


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
class Contact:
    name: str  # empty if there is only an address
    emails: tuple[str, ...]  # the preferred one first
    nicknames: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    preferred: bool = False  # whether the first of several addresses is given as the one to use
    parts: tuple[str, ...] = ()  # the family, given and middle names, where they are told apart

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


class AddressBook(Protocol):
    def read(self) -> Book:
        """Every contact, by name."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""
