"""What the importers of mail, events and contacts share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from assistant.errors import Refusal


@dataclass(frozen=True)
class Imported:
    """One item of a file. An importer yields these as it goes, so progress can be shown."""

    added: bool  # false if it was there already, or was skipped
    skipped: str = ""  # names the item and says why it could not be read
    note: str = ""  # names the item and says what is in doubt, such as its time zone


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        name = str(path).encode(errors="replace").decode()
        message = f"{name} cannot be opened: {error.strerror}. Check its path."
        raise Refusal(message, code="file_error") from None
