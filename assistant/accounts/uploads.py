"""What the accounts need of the files that people have added, and how any file is described."""

import hashlib
import math
from dataclasses import dataclass
from typing import Protocol, Self

from assistant.accounts.mail import Attachment


@dataclass(frozen=True)
class FileInfo:
    """A file without its content."""

    id: str
    name: str
    size: int
    content_type: str
    sha256: str

    @classmethod
    def of(cls, file: Attachment) -> Self:
        digest = hashlib.sha256(file.content).hexdigest()
        return cls(file.id, file.name, len(file.content), file.content_type, digest)


class Uploads(Protocol):
    """What is not there is given as None."""

    def info(self, file_id: str) -> FileInfo | None: ...

    def read(self, file_id: str) -> Attachment | None: ...

    def keep(self, name: str, content: bytes) -> None:
        """For a day, so that a mail's copy in Sent is what went, whatever has gone since."""

    def kept(self, name: str) -> bytes | None:
        """What was last kept under that name."""


def size_in_words(size: int) -> str:
    """Rounded up, so that what is over a limit never reads the same as the limit."""
    if size < 2**10:
        return "1 byte" if size == 1 else f"{size:,} bytes"
    if size <= 999 * 2**10:
        return f"{math.ceil(size / 2**10)} KB"
    return f"{math.ceil(size * 10 / 2**20) / 10:,.1f}".removesuffix(".0") + " MB"
