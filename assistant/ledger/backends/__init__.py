"""The databases that can hold the ledger. Each lets in one writer at a time."""

from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

import sqlalchemy as sa

# How long a writer waits for its turn.
BUSY_SECONDS = 30


class Backend(Protocol):
    engine: sa.Engine
    name: str  # for messages, so it holds no password
    advice: str  # what to do when it cannot be used

    def begin(self, connection: sa.Connection, *, write: bool) -> datetime:
        """Open a transaction. Returns the time by the one clock that all processes share."""

    def exclusive(self) -> AbstractContextManager[object]:
        """A lock that spans transactions, for changing the schema."""
