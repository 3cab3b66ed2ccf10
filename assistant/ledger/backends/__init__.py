"""The databases that can hold the ledger. Each lets in one writer at a time."""

from contextlib import AbstractContextManager
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

import sqlalchemy as sa

# How long a writer waits for its turn.
BUSY_SECONDS = 30


class Mode(Enum):
    READ = auto()
    WRITE = auto()
    # It outlasts any process, but may not be on the disk until the next WRITE is.
    UNSYNCED_WRITE = auto()


class Backend(Protocol):
    engine: sa.Engine
    name: str  # for messages, so it holds no password
    advice: str  # what to do when it cannot be used

    def transaction(self, mode: Mode) -> AbstractContextManager[tuple[sa.Connection, datetime]]:
        """Comes with the time by the one clock that all processes share. An error undoes it."""

    def exclusive(self) -> AbstractContextManager[object]:
        """A lock that spans transactions, for changing the schema."""

    def close(self) -> None:
        """Close the connections that are not in use."""
