"""LangGraph's checkpoints, kept in the ledger's database and written under its leases."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from filelock import FileLock
from langgraph.checkpoint.sqlite import SqliteSaver

from assistant.errors import Unavailable
from assistant.ledger.database import BUSY_SECONDS, Ledger
from assistant.ledger.leases import Lease


def set_up(ledger: Ledger) -> None:
    """Create LangGraph's tables. Its own `setup` fails when two processes race."""
    with (
        FileLock(f"{ledger.path}.lock"),
        closing(sqlite3.connect(ledger.path, timeout=BUSY_SECONDS)) as connection,
    ):
        SqliteSaver(connection).setup()


class FencedSaver(SqliteSaver):
    """Checks the thread's lease in the same transaction as each write.

    A worker that froze, lost its lease and woke up can therefore not overwrite the checkpoint
    of the worker that took over.
    """

    def __init__(self, ledger: Ledger, lease: Lease) -> None:
        super().__init__(cast(sqlite3.Connection, None))  # `cursor` borrows the ledger's
        self._ledger = ledger
        self._lease = lease

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with (
            self._ledger.write(self._lease) if transaction else self._ledger.read() as tx,
            closing(tx.connection.connection.cursor()) as cursor,
        ):
            try:
                yield cast(sqlite3.Cursor, cursor)
            except sqlite3.OperationalError as error:
                raise Unavailable(f"The checkpoint cannot be read or saved: {error}.") from error
