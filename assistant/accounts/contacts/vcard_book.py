"""Changing an address book that is made of vCards, wherever they are kept."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass

from assistant.accounts.connecting import Declined, Start
from assistant.accounts.contacts import Change, Changed, Create, Delete, Stored, editing, vcard
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.errors import NotFound

GONE = "That contact is no longer in the address book."


@dataclass(frozen=True)
class File:
    """A file or a resource as it is now. It may hold several cards."""

    place: str
    content: bytes
    book: str
    writable: bool
    etag: str = ""


class VCardBook(ABC):
    @abstractmethod
    def books(self) -> list[str]: ...

    @abstractmethod
    def _all_cards(self) -> list[Card]:
        """As they are now."""

    @abstractmethod
    def _open(self, place: str) -> File | None: ...

    @abstractmethod
    def _create(self, book: str, name: str, content: bytes, start: Start) -> None:
        """Does nothing if the name is taken."""

    @abstractmethod
    def _replace(self, file: File, content: bytes, start: Start) -> None:
        """Raises Changed if the file has."""

    @abstractmethod
    def _delete(self, file: File, start: Start) -> None:
        """Raises Changed if the file has."""

    def find(self, contact_id: str) -> Stored:
        file, card, content = self._locate(contact_id)
        lines = editing.telling_lines(content, vcard.split(file.content)[1])
        return Stored(card.contact, _version(content), file.book, file.writable, lines)

    def added(self, change: Create, key: str) -> str:
        own = (it for it in self._all_cards() if it.uid == vcard.bare_uid(key) and not it.fault)
        return next((card.contact.id for card in own), "")

    def vet(self, change: Change) -> bool:
        return True  # a vCard holds anything, and every write is conditional

    def apply(self, change: Change, key: str, start: Start = lambda: None) -> None:
        if isinstance(change, Create):
            if change.book not in self.books():
                raise read_only(change.book)
            self._create(change.book, f"{key}.vcf", editing.created(change.after, key), start)
            return
        try:
            file, _, old = self._locate(change.contact_id)
        except NotFound:
            raise Changed from None
        if _version(old) != change.version:
            raise Changed
        if not file.writable:
            raise read_only(file.book)
        cards, encoding = vcard.split(file.content)
        if not isinstance(change, Delete):
            new = editing.changed(old, encoding, change.before, change.after, change.earlier_lines)
            self._replace(file, vcard.replaced(file.content, old, new), start)
        elif len(cards) > 1:
            self._replace(file, vcard.replaced(file.content, old, b""), start)
        else:
            self._delete(file, start)

    def applied(self, change: Change, key: str) -> bool:
        if isinstance(change, Create):
            return bool(self.added(change, key))
        same = [card for card in self._all_cards() if card.contact.id == change.contact_id]
        if isinstance(change, Delete):
            return not same
        return any(change.shows_in(card.contact.details) for card in same if not card.fault)

    def _locate(self, contact_id: str) -> tuple[File, Card, bytes]:
        place = next((it.place for it in self._all_cards() if it.contact.id == contact_id), None)
        if place and (file := self._open(place)):
            cards, (contents, _) = (
                vcard.read_all(file.content, "", place),
                vcard.split(file.content),
            )
            for card, content in zip(cards, contents, strict=False):
                if card.contact.id == contact_id and not card.fault:
                    return file, card, content
        raise NotFound(GONE)


def _version(card: bytes) -> str:
    """Not the ETag, which also changes with another card in the same file."""
    return hashlib.sha256(card).hexdigest()[:32]


def read_only(book: str) -> Declined:
    message = f"You cannot write to the address book “{shown(book)}”. Use another."
    return Declined(message, code="read_only")
