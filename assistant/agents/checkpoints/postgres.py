"""LangGraph's PostgreSQL saver, on the ledger's connections."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from langgraph.checkpoint.postgres import PostgresSaver
from psycopg import Connection, Cursor
from psycopg.rows import DictRow, dict_row

from assistant.agents.checkpoints import Begin


class LedgerSaver(PostgresSaver):
    def __init__(self, begin: Begin) -> None:
        super().__init__(cast(Connection[DictRow], None))
        self._begin = begin

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Cursor[DictRow]]:
        """The saver asks for a pipeline whenever it writes, and only then."""
        with self._begin(pipeline) as tx:
            connection = cast(Connection[DictRow], tx.connection.connection.driver_connection)
            with connection.cursor(binary=True, row_factory=dict_row) as cursor:
                yield cursor

    @staticmethod
    def create_tables(connection: Connection[DictRow]) -> None:
        PostgresSaver(connection).setup()
