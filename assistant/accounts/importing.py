"""What the importers of mail, events and contacts share."""

import re
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from assistant.accounts import text
from assistant.accounts.connecting import Unreadable
from assistant.errors import Refusal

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
        encoding = text.encoding_of(content, named)
        if encoding in text.UNICODE:
            return cls(encoding, guessed=False, examples=())
        try:
            decoded = content.decode(encoding, "strict" if named else "replace")
        except UnicodeDecodeError:
            raise Unreadable(
                f"{file} is not in {named}. Name another encoding, or leave --encoding out."
            ) from None
        return cls(encoding, not named, _examples(decoded))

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


def covers(lines: Set[str], others: Set[str]) -> bool:
    """Whether each of the others is among the lines, if only as read in another encoding."""
    known = text.spellings(lines - others)
    return all(text.spellings([line]) & known for line in others - lines)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        name = str(path).encode(errors="replace").decode()
        message = f"{name} cannot be opened: {error.strerror}. Check its path."
        raise Refusal(message, code="file_error") from None
