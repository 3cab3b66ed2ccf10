"""LangGraph's SQLite saver, on the ledger's connections."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from langgraph.checkpoint.sqlite import SqliteSaver

from assistant.agents.checkpoints import Begin


class LedgerSaver(SqliteSaver):
    def __init__(self, begin: Begin) -> None:
        super().__init__(cast(sqlite3.Connection, None))
        self._begin = begin

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self._begin(transaction) as tx, closing(tx.connection.connection.cursor()) as cursor:
            yield cast(sqlite3.Cursor, cursor)

    @staticmethod
    def create_tables(connection: sqlite3.Connection) -> None:
        SqliteSaver(connection).setup()
