"""Copying contacts from exported files into the local address book."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from assistant.accounts import text
from assistant.accounts.contacts import properties, spreadsheet, vcard
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.importing import Imported
from assistant.errors import Refusal


def import_vcf(contacts: FolderContacts, path: Path) -> Iterator[Imported]:
    cards, encoding = properties.split(_read(path))
    if not cards:
        raise Refusal(f"{path.name} holds no BEGIN:VCARD. Export the contacts again as vCards.")
    intake = _Intake(contacts)
    for number, card in enumerate(cards, 1):
        where = f"card {number} of {path.name}"
        if b"CHARSET=" in card.upper():
            yield intake.take(card, encoding, where)
        else:  # it is stored as UTF-8, since one card alone is too little to guess from again
            yield intake.take(card.decode(encoding, "replace").encode(), "utf-8", where, encoding)


def import_csv(contacts: FolderContacts, path: Path) -> Iterator[Imported]:
    content = _read(path)
    encoding = text.encoding_of(content)
    intake = _Intake(contacts)
    try:
        for row in spreadsheet.rows(content.decode(encoding, "replace")):
            where = f"line {row.line} of {path.name}"
            if row.fault:
                yield Imported(False, skipped=f"{where} ({row.fault})")
            else:
                yield intake.take(row.card, "utf-8", where, encoding)
    except spreadsheet.NoHeader:
        raise Refusal(
            f"{path.name} has no header with a column of mail addresses, such as “E-mail Address”. "
            "Export the contacts from Google or Outlook, or add such a header."
        ) from None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path.name} cannot be opened: {error.strerror}.") from None


class _Intake:
    """Adds the cards of one file, unless the address book says the same already."""

    def __init__(self, contacts: FolderContacts) -> None:
        self._contacts = contacts
        self._known = {card for card in contacts.cards() if not card.fault}
        self._by_uid = {card.uid: card.where for card in self._known if card.uid}
        self._guess_told = False

    def take(self, content: bytes, encoding: str, where: str, guess: str = "utf-8") -> Imported:
        """`guess` is the encoding that the card was converted from."""
        card = vcard.read(content, encoding, where)
        if card.fault:
            return Imported(False, skipped=f"{card.label} ({card.fault})")
        if card in self._known:
            return Imported(False)
        # With both versions in the book, a group would also go to the outdated address.
        if other := self._by_uid.get(card.uid):
            cause = (
                f"it has the UID of {other} in {self._contacts.folder}, and other details; "
                "to replace that card, remove it and import again"
            )
            return Imported(False, skipped=f"{card.label} ({cause})")
        name = f"{hashlib.sha256(content).hexdigest()[:32]}.vcf"
        if not self._contacts.add(name, content):
            return Imported(False)  # it was imported before, and has been edited since
        self._known.add(card)
        if card.uid:
            self._by_uid[card.uid] = f"card 1 of {name}"
        doubts = "; ".join(self._doubts(card, guess))
        return Imported(True, note=f"{card.label} ({doubts})" if doubts else "")

    def _doubts(self, card: Card, guess: str) -> Iterator[str]:
        for value in card.not_addresses:
            yield f"“{shown(value)}” is not a mail address, so it is not used"
        if guess not in text.UNICODE and not self._guess_told and not card.contact.name.isascii():
            self._guess_told = True
            yield f"the file names no encoding and was read as {guess}; if this is wrong, use UTF-8"
