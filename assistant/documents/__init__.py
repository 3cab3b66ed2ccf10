"""The text of a file. `reading` has it made in a child process, which runs the other modules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum


class Fault(StrEnum):
    """Why a file gives no text."""

    LOCKED = "locked"
    SCAN = "scan"
    UNSUPPORTED = "unsupported"
    BROKEN = "broken"
    TOO_COMPLEX = "too_complex"  # for the time or the memory that one file may take
    BUSY = "busy"  # the only one that says nothing of the file


class NoText(Exception):
    """The message follows the file's name, as in "is locked". It quotes nothing of the file."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


@dataclass
class Document:
    kind: str = ""  # as in "a PDF of 3 pages"
    text: str = ""
    notes: list[str] = field(default_factory=list)  # our own words on what the text lacks
    # Of an attached mail: the number, the name and the size of each.
    files: list[tuple[str, str, int]] = field(default_factory=list)


# What a reader yields: the text, a piece at a time, so that it can be stopped at the limits.
Pieces = Iterator[str]


def locked() -> NoText:
    return NoText(Fault.LOCKED, "is locked with a password. A copy without one could be read.")


def unsupported(kind: str) -> NoText:
    return NoText(Fault.UNSUPPORTED, f"is {kind}, which cannot be read. A PDF of it could be.")
