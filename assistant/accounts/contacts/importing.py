"""Copying contacts from exported vCard and CSV files into the local address book."""

import csv
import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product
from pathlib import Path

from vobject.base import backslashEscape

from assistant.accounts import text
from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts import vcard
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.contacts.names import fold, read_addresses, shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.importing import Imported, opened

# A "sep=" line or a title may come first.
_LINES_TO_HEADER = 20
_GOOGLE_LIST = ":::"
_GOOGLE_STAR = "* "  # on the preferred address, and on the groups that Google makes by itself


def import_vcf(contacts: FolderContacts, path: Path) -> Iterator[Imported]:
    with opened(path) as file:
        cards, encoding = vcard.split(file.read())
    if not cards:
        raise Unreadable(f"{path.name} holds no BEGIN:VCARD. Export the contacts again as vCards.")
    intake = _Intake(contacts)
    for number, card in enumerate(cards, 1):
        where = f"card {number} of {path.name}"
        if b"CHARSET=" in card.upper():
            yield intake.take(card, encoding, where)
        else:  # it is stored as UTF-8, since one card alone is too little to guess from again
            yield intake.take(card.decode(encoding, "replace").encode(), "utf-8", where, encoding)


def import_csv(contacts: FolderContacts, path: Path) -> Iterator[Imported]:
    with opened(path) as file:
        content = file.read()
    encoding = text.encoding_of(content)
    intake = _Intake(contacts)
    for row in _rows(content.decode(encoding, "replace"), path.name):
        where = f"line {row.line} of {path.name}"
        if row.fault:
            yield Imported(False, skipped=f"{where} ({row.fault})")
        else:
            yield intake.take(row.card, "utf-8", where, encoding)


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


class Column(Enum):
    """Each value matches titles without their case, accents, digits and punctuation."""

    NAME = "name|fullname|displayname|anzeigename"
    GIVEN = "firstname|givenname|vorname|prenom|nombre|nome|voornaam"
    MIDDLE = "middlename|additionalname|weiterevornamen|deuxiemeprenom|segundonombre|secondonome"
    FAMILY = "lastname|familyname|surname|nachname|nom|nomdefamille|apellidos|cognome|achternaam"
    NICKNAME = "nickname|spitzname|surnom"
    COMPANY = "company|organizationname|organization|firma|societe|organizacion|societa|bedrijf"
    PHONE = (
        "phonevalue|(mobile|home|business|primary)?phone|mobiltelefon|telefon(privat|geschaftlich)"
        "|telmobile|telephone(bureau|domicile)"
    )
    EMAIL = (
        "email(value|address|adresse|adres)?|(primary|secondary)email|courriel|adresseemail"
        "|adressedemessagerie|(direcciondel?)?correoelectronico|indirizzo(di)?postaelettronica"
    )
    EMAIL_LABEL = "email(label|type)"
    EMAIL_SHOWN = "emaildisplayname|emailangezeigtername|nomcompletdeladressedemessagerie"
    LABELS = "labels|groupmembership"
    CATEGORIES = "categor(ies|ias|ie|ieen)|kategorien"


# A column, and the number in its title: "E-mail 2 - Label" belongs to "E-mail 2 - Value".
Heading = tuple[Column, str]
Cells = list[tuple[Heading, str]]


@dataclass(frozen=True)
class Row:
    line: int
    card: bytes = b""
    fault: str = ""


def _rows(table: str, file: str) -> Iterator[Row]:
    """A contact CSV as vCards, by the column titles that Google and Outlook write."""
    lines = io.StringIO(table, newline=None).readlines()
    position, delimiter, header = _header(lines, file)
    columns = _headings(header)
    while position < len(lines):
        rest = map(lines.__getitem__, range(position, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            # Only this line is given up, or an open quotation mark would swallow the others.
            position += 1
            yield Row(position, fault="a quotation mark is out of place or never closed")
            continue
        if any(map(str.strip, cells[len(header) :])):
            yield Row(position + 1, fault="it has more cells than the header")
        elif any(map(str.strip, cells)) and cells != header:
            known = [(columns[n], cell.strip()) for n, cell in enumerate(cells) if n in columns]
            yield Row(position + 1, _card(known))
        position += reader.line_num


def _header(lines: list[str], file: str) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its titles."""
    candidates = []
    for (number, line), delimiter in product(enumerate(lines[:_LINES_TO_HEADER], 1), ",;\t|"):
        bounded = line[: csv.field_size_limit()]
        titles = next(csv.reader([bounded], delimiter=delimiter, skipinitialspace=True))
        columns = [column for column, _ in _headings(titles).values()]
        # Further down, a lone “email” is more likely a value than a title.
        if Column.EMAIL in columns and (number == 1 or len(set(columns)) > 1):
            candidates.append((len(columns), number, delimiter, titles))
    if not candidates:
        raise Unreadable(
            f"{file} has no header with a column of mail addresses, such as “E-mail Address”. "
            "Export the contacts from Google or Outlook, or add such a header."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _headings(titles: Sequence[str]) -> dict[int, Heading]:
    """By position, for the titles that are understood."""
    return {
        position: (column, re.sub(r"\D", "", title))
        for position, title in enumerate(titles)
        for column in Column
        if re.fullmatch(column.value, re.sub("[^a-z]", "", fold(title)))
    }


def _card(cells: Cells) -> bytes:
    def each(column: Column, separator: str = _GOOGLE_LIST) -> list[str]:
        texts = (cell for (kind, _), cell in cells if kind is column)
        return [part.strip() for cell in texts for part in cell.split(separator) if part.strip()]

    def first(column: Column) -> str:
        return "".join(each(column)[:1])

    family, given, middle = first(Column.FAMILY), first(Column.GIVEN), first(Column.MIDDLE)
    name = first(Column.NAME) or " ".join(filter(None, (given, middle, family)))
    labels = [label for label in each(Column.LABELS) if not label.startswith(_GOOGLE_STAR)]
    lines = [
        _line("FN", [name]),
        _line("N", [family, given, middle, "", ""], ";"),
        _line("NICKNAME", each(Column.NICKNAME)),
        _line("ORG", [first(Column.COMPANY)]),
        *(_line("TEL", [number]) for number in each(Column.PHONE)),
        *_emails(cells),
        _line("CATEGORIES", [*labels, *each(Column.CATEGORIES, ";")]),
    ]
    return "\r\n".join(
        ["BEGIN:VCARD", "VERSION:3.0", *filter(None, lines), "END:VCARD", ""]
    ).encode()


def _emails(cells: Cells) -> Iterator[str]:
    beside = dict(cells)
    for (column, number), cell in cells:
        if column is not Column.EMAIL:
            continue
        # For an Exchange user Outlook writes an X.500 name, and shows "Name (address)".
        display = read_addresses(beside.get((Column.EMAIL_SHOWN, number), ""))
        values = display if cell.startswith("/") and display else cell.split(_GOOGLE_LIST)
        preferred = beside.get((Column.EMAIL_LABEL, number), "").startswith(_GOOGLE_STAR.strip())
        for position, value in enumerate(values):
            yield _line("EMAIL;TYPE=PREF" if preferred and not position else "EMAIL", [value])


def _line(name: str, values: list[str], separator: str = ",") -> str:
    escaped = [backslashEscape(" ".join(value.split())) for value in values]
    return f"{name}:{separator.join(escaped)}" if any(escaped) else ""
