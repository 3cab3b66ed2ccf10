"""An address book kept as a folder of .vcf files, the layout that khard and vdirsyncer use."""

import os
import threading
from pathlib import Path

from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts import Book, vcard
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.vcard import Card
from assistant.files import create_once, remove

Version = tuple[int, ...]


class FolderContacts:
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
            return vcard.read_all((self.folder / name).read_bytes(), source)
        except OSError as error:
            return [vcard.unreadable(source, f"it cannot be opened: {error.strerror}")]


def _version(entry: os.DirEntry[str]) -> Version:
    try:
        status = entry.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
