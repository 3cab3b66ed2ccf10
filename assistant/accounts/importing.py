"""What the importers of mail, events and contacts share."""

import re
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from assistant.accounts import text
from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail.decoding import codec_of
from assistant.errors import Refusal

# The encodings that a person may name. The list is closed, so that an earlier reading is known.
LEGACY = (
    *text.GUESSED,
    *(f"iso8859-{part}" for part in (2, 5, 7, 8, 13, 15)),
    *("cp950", "cp1258", "cp437", "cp850", "cp852", "cp866", "koi8-r", "koi8-u", "mac-roman"),
)
_MAX_EXAMPLES = 12


@dataclass(frozen=True)
class Imported:
    """One item of a file. An importer yields these as it goes, so progress can be shown."""

    added: bool  # false if it was there already, or was skipped
    skipped: str = ""  # names the item and says why it could not be read
    note: str = ""  # names the item and says what is in doubt, such as its time zone
    updated: bool = False  # it was there, and has been corrected, completed or cancelled
    deleted: bool = False  # it is left out, because the program that wrote it had deleted it
    folder: str = field(default="", compare=False)  # where a mail was put


@dataclass(frozen=True)
class Reading:
    """How the bytes of a file are turned into text."""

    encoding: str
    guessed: bool
    examples: tuple[str, ...]  # words that between them show each letter that depends on it

    @classmethod
    def of(cls, content: bytes, named: str, file: str) -> "Reading":
        encoding = text.encoding_of(content)
        if encoding in text.UNICODE:
            return cls(encoding, guessed=False, examples=())
        try:
            decoded = content.decode(named or encoding, "strict" if named else "replace")
        except UnicodeDecodeError:
            raise Unreadable(
                f"{file} is not in {named}. Name another encoding, or leave --encoding out."
            ) from None
        return cls(named or encoding, not named, _examples(decoded))

    def told(self, items: Iterable[Imported]) -> Iterator[Imported]:
        """The items, of which the first says how the file was read, if that is in doubt."""
        note = f"It was read as {self.encoding}: {', '.join(self.examples)}."
        if self.guessed:
            note += (
                " The file names no encoding. If these words are wrong, import it again with "
                "--encoding, which corrects them: cp1252 is Western, cp1250 Central European, "
                "cp1251 Cyrillic and cp1254 Turkish."
            )
        for place, item in enumerate(items):
            if self.examples and not place:
                item = replace(item, note=f"{item.note}\n{note}".strip())
            yield item

    def kept(self) -> str:
        """Why a guess does not replace another reading, which the person may have named."""
        return (
            "it is there already as read in another encoding, and stays so; to take this reading, "
            f"import it again with --encoding {self.encoding}"
        )


def _examples(decoded: str) -> tuple[str, ...]:
    shown: set[str] = set()
    words = []
    for word in dict.fromkeys(re.findall(r"[A-Za-z\xa1-\U0010ffff]{1,30}", decoded)):
        if new := {letter for letter in word if not letter.isascii()} - shown:
            shown |= new
            words.append(word)
    return tuple(words[:_MAX_EXAMPLES])


def legacy_named(name: str) -> str:
    if (codec := codec_of(name)) not in LEGACY:
        raise Refusal(
            f"{name[:40]!r} is not an encoding that can be named. Give one of {', '.join(LEGACY)}. "
            "UTF-8 and UTF-16 need no naming.",
        )
    return codec


def spellings(texts: Iterable[str]) -> set[bytes]:
    """The bytes that these may have been read from. Two readings of one text share some."""
    found = set()
    for each in texts:
        for encoding in ("ascii",) if each.isascii() else ("utf-8", *LEGACY):
            with suppress(UnicodeError):
                found.add(each.encode(encoding))
    return found


def covers(lines: Set[str], others: Set[str]) -> bool:
    """Whether each of the others is among the lines, if only as read in another encoding."""
    known = spellings(lines - others)
    return all(spellings([line]) & known for line in others - lines)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        name = str(path).encode(errors="replace").decode()
        message = f"{name} cannot be opened: {error.strerror}. Check its path."
        raise Refusal(message, code="file_error") from None
