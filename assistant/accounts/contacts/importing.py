"""Copying contacts from exported vCard and CSV files into the local address book."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts import table, vcard
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.importing import Imported, Reading, covers, opened, spellings


def import_vcf(contacts: FolderContacts, path: Path, encoding: str = "") -> Iterator[Imported]:
    with opened(path) as file:
        cards, outer = vcard.split(file.read())
    if not cards:
        raise Unreadable(f"{path.name} holds no BEGIN:VCARD. Export the contacts again as vCards.")
    values = b"\n".join(vcard.undeclared(card, outer) for card in cards)
    reading = Reading.of(values, encoding, path.name)
    intake = _Intake(contacts, reading)
    yield from reading.told(
        intake.take(vcard.declared(card, outer, reading.encoding), f"card {number} of {path.name}")
        for number, card in enumerate(cards, 1)
    )


def import_csv(contacts: FolderContacts, path: Path, encoding: str = "") -> Iterator[Imported]:
    with opened(path) as file:
        content = file.read()
    reading = Reading.of(content, encoding, path.name)
    intake = _Intake(contacts, reading)

    def take(row: table.Row) -> Imported:
        where = f"line {row.line} of {path.name}"
        if row.fault:
            return Imported(False, skipped=f"{where} ({row.fault})")
        return intake.take(row.card, where)

    rows = table.rows(content.decode(reading.encoding, "replace"), path.name)
    yield from reading.told(map(take, rows))


@dataclass(frozen=True)
class _Held:
    """A card of the address book."""

    file: str
    details: frozenset[str]
    as_imported: bool  # the file is named by its content, so nobody has edited it


class _Intake:
    """Adds the cards of one file, unless the address book says the same already."""

    def __init__(self, contacts: FolderContacts, reading: Reading) -> None:
        self._contacts, self._reading = contacts, reading
        self._files: dict[bytes, set[str]] = defaultdict(set)  # by each spelling of an identity
        self._loaded: dict[str, dict[bytes, list[_Held]]] = {}
        self._by_uid: dict[str, str] = {}
        for file, cards in contacts.files().items():
            for card in cards:
                self._remember(card, file, card.where)

    def take(self, content: bytes, where: str) -> Imported:
        _, encoding = vcard.split(content)  # as the address book will read it
        card = vcard.read(content, encoding, where)
        if card.fault:
            return Imported(False, skipped=f"{card.label} ({card.fault})")
        details, alike = vcard.details(content, encoding), self._alike(card)
        if any(details <= held.details for held in alike):
            return Imported(False)
        for held in alike:
            if covers(details, held.details):
                if self._reading.guessed and not held.details <= details:
                    return Imported(False, note=f"{card.label} ({self._reading.kept()})")
                if held.as_imported:
                    return self._add(card, content, replacing=held.file)
        # With no address and no UID, a name does not show that two cards are one person.
        if alike and (card.contact.emails or card.uid):
            cause = f"the address book has another version and keeps it; {self._fix(alike[0].file)}"
            return Imported(False, note=f"{card.label} ({cause})")
        # With both versions in the book, a group would also go to the outdated address.
        if other := self._by_uid.get(card.uid):
            cause = f"it has the UID of another card, and other details; {self._fix(other)}"
            return Imported(False, skipped=f"{card.label} ({cause})")
        return self._add(card, content)

    def _add(self, card: Card, content: bytes, replacing: str = "") -> Imported:
        file = _file_name(content)
        if not self._contacts.add(file, content):
            return Imported(False)  # it was imported before, and has been edited since
        self._remember(card, file, file)
        if replacing:
            self._contacts.remove(replacing)
            self._loaded[replacing] = {}
        doubts = "; ".join(
            f"“{shown(value)}” is not a mail address, so it is not used"
            for value in card.not_addresses
        )
        note = f"{card.label} ({doubts})" if doubts else ""
        return Imported(not replacing, note=note, updated=bool(replacing))

    def _remember(self, card: Card, file: str, where: str) -> None:
        if not card.fault:
            for spelling in _identities(card):
                self._files[spelling].add(file)
            if card.uid:
                self._by_uid[card.uid] = where

    def _alike(self, card: Card) -> list[_Held]:
        """The cards with its UID, names, addresses and groups, in whichever encoding."""
        found = (
            held
            for spelling in sorted(_identities(card))
            for file in sorted(self._files.get(spelling, ()))
            for held in self._load(file).get(spelling, ())
        )
        return list(dict.fromkeys(found))

    def _load(self, file: str) -> dict[bytes, list[_Held]]:
        if file not in self._loaded:
            content = (self._contacts.folder / file).read_bytes()
            cards, encoding = vcard.split(content)
            by_identity: dict[bytes, list[_Held]] = defaultdict(list)
            for each in cards:
                card, details = vcard.read(each, encoding, file), vcard.details(each, encoding)
                held = _Held(file, details, as_imported=file == _file_name(content))
                for spelling in () if card.fault else _identities(card):
                    by_identity[spelling].append(held)
            self._loaded[file] = by_identity
        return self._loaded[file]

    def _fix(self, where: str) -> str:
        return f"to take this one, remove {where} from {self._contacts.folder} and import again"


def _identities(card: Card) -> set[bytes]:
    contact = card.contact
    lists = (contact.emails, contact.nicknames, contact.groups, card.members or ())
    return spellings(["\n".join([card.uid, contact.name, *map("\t".join, lists)])])


def _file_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}.vcf"
