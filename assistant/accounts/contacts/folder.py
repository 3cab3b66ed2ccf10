"""An address book kept as a folder of .vcf files, the layout that khard and vdirsyncer use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from assistant.accounts.connecting import TIMEOUT_SECONDS, AccountError, Declined, Start
from assistant.accounts.contacts import Book, Changed, vcard
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.contacts.vcard_book import File, VCardBook
from assistant.files import create_once, creating, remove

BOOK = "Contacts"
Version = tuple[int, ...]


class FolderContacts(VCardBook):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._versions: dict[str, Version] = {}
        self._cards: dict[str, list[Card]] = {}
        self._book = Book(())

    def read(self) -> Book:
        with self._lock:
            self._refresh()
            return self._book

    def check(self) -> str:
        return self.read().summary

    def files(self) -> dict[str, list[Card]]:
        with self._lock:
            self._refresh()
            return self._cards

    def add(self, name: str, content: bytes) -> bool:
        """Returns False if there is a file of that name already."""
        if (self.folder / name).exists():
            return False
        self.folder.mkdir(parents=True, exist_ok=True)
        create_once(self.folder / name, content)
        return True

    def remove(self, name: str) -> None:
        remove(self.folder / name)

    def books(self) -> list[str]:
        return [BOOK] if os.access(self.folder, os.W_OK) or not self.folder.exists() else []

    def _all_cards(self) -> list[Card]:
        return [card for cards in self.files().values() for card in cards]

    def _open(self, place: str) -> File | None:
        path = self.folder / place
        try:
            writable = bool(self.books()) and os.access(path, os.W_OK)
            return File(place, path.read_bytes(), BOOK, writable)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise AccountError(self._failure(error), code="storage_error") from None

    def _create(self, book: str, name: str, content: bytes, start: Start) -> None:
        start()
        with self._writing(name, content):
            self.add(name, content)

    def _replace(self, file: File, content: bytes, start: Start) -> None:
        start()
        with self._writing(file.place, content):
            if self._open(file.place) != file:
                raise Changed
            with creating((self.folder / file.place).resolve()) as new:
                new.write(content)

    def _delete(self, file: File, start: Start) -> None:
        start()
        with self._writing(file.place, None):
            if self._open(file.place) != file:
                raise Changed
            self.remove(file.place)

    @contextmanager
    def _writing(self, name: str, content: bytes | None) -> Iterator[None]:
        """Under a lock that lies beside the folder, where no sync program carries it off."""
        try:
            with FileLock(f"{self.folder}.lock", TIMEOUT_SECONDS, mode=0o600):
                yield
        except OSError as error:
            # A full disk fails before the file is in place, and the folder's fsync after.
            written = (file.content if (file := self._open(name)) else None) == content
            words = self._failure(error)
            raise (AccountError if written else Declined)(words, code="storage_error") from None

    def _failure(self, error: OSError) -> str:
        return (
            f"The contacts in {self.folder} cannot be changed: "
            f"{error.strerror or 'another program keeps them locked'}. "
            "Check that it is a folder that you may write to, and that the disk has space."
        )

    def _refresh(self) -> None:
        versions = self._list()
        if versions == self._versions:
            return
        self._cards = {
            name: self._cards[name] if self._versions.get(name) == version else self._load(name)
            for name, version in sorted(versions.items())
        }
        self._book = assemble(card for cards in self._cards.values() for card in cards)
        self._versions = versions

    def _list(self) -> dict[str, Version]:
        try:
            with os.scandir(self.folder) as entries:
                return {
                    entry.name: _version(entry)
                    for entry in entries
                    if entry.name.lower().endswith(".vcf") and not entry.name.startswith(".")
                }
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise AccountError(
                f"The contacts in {self.folder} cannot be listed: {error.strerror}. "
                "Make it a folder that this user can read.",
                code="storage_error",
            ) from None

    def _load(self, name: str) -> list[Card]:
        source = name.encode(errors="replace").decode()
        try:
            return vcard.read_all((self.folder / name).read_bytes(), source, name)
        except OSError as error:
            return [vcard.unreadable(source, f"it cannot be opened: {error.strerror}")]


def _version(entry: os.DirEntry[str]) -> Version:
    try:
        status = entry.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
