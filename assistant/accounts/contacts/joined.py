"""The address books of several accounts, as one. An id, or a book's name, tells its account."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from assistant.accounts.connecting import Declined, Start
from assistant.accounts.contacts import (
    AddressBook,
    Book,
    Change,
    Contact,
    Create,
    Stored,
)
from assistant.accounts.contacts.merging import merged
from assistant.accounts.missing import from_each
from assistant.accounts.naming import MAIN, TAG_LENGTH, tag_of
from assistant.errors import NotFound

ID = re.compile(rf"\bcon_[0-9a-f]{{12}}(?P<tag>[0-9a-f]{{{TAG_LENGTH}}})?\b")


def account_of(id_or_book: str, accounts: Iterable[str]) -> str | None:
    """None for the id of an account that is not among them."""
    if found := ID.fullmatch(id_or_book):
        return next((it for it in accounts if tag_of(it) == (found["tag"] or "")), None)
    return next((it for it in accounts if it != MAIN and id_or_book.endswith(_suffix(it))), MAIN)


def _suffix(account: str) -> str:
    return f" ({account})"


class TaggedContacts:
    """A further account's address book. The first's ids and names are stored, and so stay plain."""

    def __init__(self, contacts: AddressBook, account: str) -> None:
        self.plain, self._account = contacts, account
        self._tag, self._suffix = tag_of(account), _suffix(account)

    def read(self) -> Book:
        book = self.plain.read()
        return Book(
            tuple(map(self._contact, book.contacts)),
            tuple(f"{self._account}: {each}" for each in book.unreadable),
            tuple(
                replace(it, members=tuple(map(self._contact, it.members)), account=self._account)
                for it in book.groups
            ),
            {f"{self._account}: {entry}": card for entry, card in book.remains.items()},
        )

    def books(self) -> list[str]:
        return [each + self._suffix for each in self.plain.books()]

    def find(self, contact_id: str) -> Stored:
        found = self.plain.find(contact_id.removesuffix(self._tag))
        return replace(found, contact=self._contact(found.contact), book=found.book + self._suffix)

    def added(self, change: Create, key: str) -> str:
        found = self.plain.added(replace(change, book=change.book.removesuffix(self._suffix)), key)
        return found and found + self._tag

    def vet(self, change: Change) -> bool:
        return self.plain.vet(self._plain(change))

    def apply(self, change: Change, key: str, start: Start = lambda: None) -> None:
        self.plain.apply(self._plain(change), key, start)

    def applied(self, change: Change, key: str) -> bool:
        return self.plain.applied(self._plain(change), key)

    def check(self) -> str:
        return self.plain.check()

    def _contact(self, contact: Contact) -> Contact:
        return replace(contact, id=contact.id and contact.id + self._tag, account=self._account)

    def _plain(self, change: Change) -> Change:
        if isinstance(change, Create):
            return replace(change, book=change.book.removesuffix(self._suffix))
        return replace(change, contact_id=change.contact_id.removesuffix(self._tag))


class JoinedContacts:
    def __init__(self, books: Mapping[str, AddressBook | None]) -> None:
        # By account. One that has none answers with nothing, so its past mail can still be asked.
        self._books = books

    def read(self) -> Book:
        found = from_each("contacts", self._books, lambda it: it.read() if it else Book(()))
        return merged(list(found.values()))

    def books(self) -> list[str]:
        found = from_each("contacts", self._books, lambda it: it.books() if it else [])
        return list(chain(*found.values()))

    def find(self, contact_id: str) -> Stored:
        if not (holder := self._holder(contact_id)):
            raise NotFound("That contact is in an account that has been removed from the settings.")
        return holder.find(contact_id)

    def added(self, change: Create, key: str) -> str:
        holder = self._holder(change.book)
        return holder.added(change, key) if holder else ""

    def vet(self, change: Change) -> bool:
        return self._taker(change).vet(change)

    def apply(self, change: Change, key: str, start: Start = lambda: None) -> None:
        self._taker(change).apply(change, key, start)

    def applied(self, change: Change, key: str) -> bool:
        holder = self._holder(_target(change))
        return bool(holder and holder.applied(change, key))

    def check(self) -> str:
        raise TypeError("Ask the address book of one account.")

    def _taker(self, change: Change) -> AddressBook:
        if not (holder := self._holder(_target(change))):
            raise Declined("That address book is no longer connected. Check Contacts in Settings.")
        return holder

    def _holder(self, id_or_book: str) -> AddressBook | None:
        account = account_of(id_or_book, self._books)
        return self._books[account] if account else None


def _target(change: Change) -> str:
    return change.book if isinstance(change, Create) else change.contact_id
