"""A contact CSV, as Google, Outlook and spreadsheets write it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product

from vobject.base import backslashEscape

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts.names import fold, read_addresses
from assistant.accounts.contacts.vcard import PHONE_LABELS

# A "sep=" line or a title may come first.
_LINES_TO_HEADER = 20
_GOOGLE_LIST = ":::"
_GOOGLE_STAR = "* "  # on the preferred address, and on the groups that Google makes by itself
_ISO_DAY = re.compile(r"(\d{4}|-)-\d\d-\d\d")
_HONORIFIC = re.compile(r"(mrs?|ms|mx|miss|dr|prof|sir|rev)\.?", re.IGNORECASE)
# What Outlook writes into the columns that nobody has filled in.
_UNSET = {"", "0/0/00", "0.0.00", "Normal", "False", "Unspecified"}


class Column(Enum):
    """Each value matches titles without their case, accents, digits and punctuation."""

    NAME = "name|fullname|displayname|anzeigename"
    GIVEN = "firstname|givenname|vorname|prenom|nombre|nome|voornaam"
    MIDDLE = "middlename|additionalname|weiterevornamen|deuxiemeprenom|segundonombre|secondonome"
    FAMILY = "lastname|familyname|surname|nachname|nom|nomdefamille|apellidos|cognome|achternaam"
    NICKNAME = "nickname|spitzname|surnom"
    COMPANY = "company|organizationname|organization|firma|societe|organizacion|societa|bedrijf"
    PHONE = "phonevalue|(primary|other)?(tele)?phone(number)?|telefono?|telefoon|tel"
    PHONE_LABEL = "phone(label|type)"
    CELL = "(mobile|cell)(phone|number)?|mobiltelefon|telmobile"
    HOME = "homephone|telefonprivat|telephonedomicile"
    WORK = "(business|work|office)phone|telefongeschaftlich|telephonebureau"
    JOB = "jobtitle|organizationtitle|position|role|titredeposte|puesto|functie"
    TITLE = "title"  # a job, or in Outlook a form of address
    ZONE = "timezone|tz|zeitzone|fuseauhoraire|zonahoraria"
    BIRTHDAY = "birthday|geburtstag|anniversaire|cumpleanos|compleanno|verjaardag"
    NOTES = "notes?|notizen|notas|notities"
    WEBSITE = "websitevalue|webpage|webseite|pageweb"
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


def rows(table: str, file: str) -> Iterator[Row]:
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
        elif any(map(str.isalnum, "".join(cells))) and cells != header:  # not a rule or a fence
            known = _known(columns, cells)
            others = [
                f"{title.strip()}: {cell.strip()}"
                for n, (title, cell) in enumerate(zip(header, cells, strict=False))
                if n not in known and cell.strip() not in _UNSET
            ]
            yield Row(position + 1, _card(list(known.values()), others))
        position += reader.line_num


def _known(columns: dict[int, Heading], cells: list[str]) -> dict[int, tuple[Heading, str]]:
    """By position, the cells that have a property of their own."""
    has_job = any(column is Column.JOB for column, _ in columns.values())
    return {
        n: (columns[n], cell.strip())
        for n, cell in enumerate(cells)
        if n in columns
        and not (columns[n][0] is Column.TITLE and (has_job or _HONORIFIC.fullmatch(cell.strip())))
    }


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


def _card(cells: Cells, others: list[str]) -> bytes:
    """What has no property of its own goes into the note, under its column's title."""

    def each(column: Column, separator: str = _GOOGLE_LIST) -> list[str]:
        texts = (cell for (kind, _), cell in cells if kind is column)
        return [part.strip() for cell in texts for part in cell.split(separator) if part.strip()]

    def first(column: Column) -> str:
        return "".join(each(column)[:1])

    family, given, middle = first(Column.FAMILY), first(Column.GIVEN), first(Column.MIDDLE)
    name = first(Column.NAME) or " ".join(filter(None, (given, middle, family)))
    labels = [label for label in each(Column.LABELS) if not label.startswith(_GOOGLE_STAR)]
    notes = [cell for (kind, _), cell in cells if kind is Column.NOTES and cell]
    birthday = first(Column.BIRTHDAY)
    if not _ISO_DAY.fullmatch(birthday):  # in 3/4/1980, nothing says which is the month
        notes += [] if birthday in _UNSET else [f"Birthday: {birthday}"]
        birthday = ""
    note = backslashEscape("\n".join([*notes, *others]))
    lines = [
        _line("FN", [name]),
        _line("N", [family, given, middle, "", ""], ";"),
        _line("NICKNAME", each(Column.NICKNAME)),
        _line("ORG", [first(Column.COMPANY)]),
        *_phones(cells),
        *_emails(cells),
        _line("CATEGORIES", [*labels, *each(Column.CATEGORIES, ";")]),
        *(_line("TITLE", [job]) for job in each(Column.JOB) + each(Column.TITLE)),
        _line("TZ;VALUE=text", [first(Column.ZONE)]),
        *(_line("URL", [address]) for address in each(Column.WEBSITE)),
        _line("BDAY", [birthday]),
        note and f"NOTE:{note}",
    ]
    return "\r\n".join(
        ["BEGIN:VCARD", "VERSION:3.0", *filter(None, lines), "END:VCARD", ""]
    ).encode()


def _phones(cells: Cells) -> Iterator[str]:
    beside = dict(cells)
    for (column, number), cell in cells:
        if column is Column.PHONE:
            label = beside.get((Column.PHONE_LABEL, number), "").lower()
            types = [word for word, shown in PHONE_LABELS.items() if shown in label]
        elif column in (Column.CELL, Column.HOME, Column.WORK):
            types = [column.name]
        else:
            continue
        name = "TEL" + "".join(f";TYPE={each}" for each in types)
        yield from (_line(name, [value]) for value in cell.split(_GOOGLE_LIST))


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
