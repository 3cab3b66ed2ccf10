"""Telling what an exported file holds, by its content first and then by its name."""

import os
import re
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from assistant.accounts.text import to_text
from assistant.errors import Refusal

_HEAD_BYTES = 65_536
_HEADER = r"[!-9;-~]+:"


class Format(StrEnum):
    """Each value is also the usual extension."""

    ICS = "ics"
    EML = "eml"
    MBOX = "mbox"
    VCF = "vcf"
    CSV = "csv"


class Unknown(Refusal):
    """The file is of no format that can be imported."""


def identify(path: Path) -> Format:
    if path.is_dir():
        next(path.iterdir(), None)  # raises if the folder is closed to this user
        raise Unknown("The folder holds no .ics, .eml, mbox, .vcf or .csv file.")
    if path.exists() and not path.is_file():
        raise Unknown("It is not an ordinary file. Save its content to one.")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    named = next((each for each in Format if path.suffix.lower() == f".{each}"), None)
    if found := _by_content(to_text(head).lstrip(), named) or named:
        return found
    if head.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise Unknown("It is an archive or a workbook. Unpack it, or save it as .csv.")
    raise Unknown("It is not an .ics, .eml, mbox, .vcf or .csv file. Export it as one of these.")


def within(folder: Path) -> tuple[list[Path], list[Path]]:
    """What to import from a folder at any depth, and the files of no known format."""
    wanted: list[Path] = []
    others = []
    for parent, folders, names in os.walk(
        folder, onerror=lambda e: wanted.append(Path(e.filename))
    ):
        # A Maildir's own folders begin with a dot, as hidden ones do.
        folders[:] = [f for f in folders if f[0] != "." or Path(parent, f, "cur").is_dir()]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            try:
                identify(path)
            except Unknown:
                others.append(path)
                continue
            except OSError:
                pass  # it is refused by name when its turn comes
            wanted.append(path)
    return sorted(wanted), sorted(others)


def goes_last(path: Path) -> bool:
    """Whether it must follow the other files: a cancellation, or mail that was thrown away.

    A mail is kept once, and the copy in the trash must not be that one.
    """
    from assistant.accounts.mail.exports import Source

    with suppress(OSError, Unknown):
        match identify(path):
            case Format.ICS:
                with path.open("rb") as file:
                    return bool(re.search(r"(?im)^METHOD:CANCEL", to_text(file.read(_HEAD_BYTES))))
            case Format.MBOX:
                return Source.of_mbox(path).folder in ("trash", "junk")
            case Format.EML:
                return Source.of_message(path).folder in ("trash", "junk")
    return False


def _by_content(head: str, named: Format | None) -> Format | None:
    if re.match(r"(?i)BEGIN:VCALENDAR", head):
        return Format.ICS
    if re.match(r"(?i)BEGIN:VCARD", head):
        return Format.VCF
    # Some programs begin a single message with the line that an mbox puts before each.
    if re.match(r"From [^\n]*\n" + _HEADER, head):
        return Format.EML if named is Format.EML else Format.MBOX
    head = re.sub(r"^\d+ *\r?\n", "", head)  # an .emlx file begins with the mail's length
    headers = re.split(r"\r?\n\r?\n", head, maxsplit=1)[0]
    fields = set(re.findall(r"(?m)^(from|date|message-id|subject):", headers.lower()))
    return Format.EML if re.match(_HEADER, head) and "from" in fields and len(fields) > 1 else None
