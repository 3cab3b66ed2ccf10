"""What Countersign needs of an address book."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Protocol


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
        return bool(wanted) and wanted <= name_words(self.name or self.address.partition("@")[0])


def name_words(name: str) -> frozenset[str]:
    """The words of a name, without case and accents."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return frozenset(re.findall(r"[^\W_]+", bare))


@dataclass(frozen=True)
class Contact:
    name: str
    emails: tuple[str, ...]  # the preferred one first
    nicknames: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Book:
    contacts: tuple[Contact, ...]
    unreadable: tuple[str, ...] = ()  # each card that could not be read, with the cause


class AddressBook(Protocol):
    def read(self) -> Book:
        """Every contact, by name."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""
