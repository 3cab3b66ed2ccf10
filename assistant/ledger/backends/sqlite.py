"""SQLite, for any number of processes on one machine."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from assistant.ledger.backends import BUSY_SECONDS


class Sqlite:
    advice = "Check the file and the free space on its disk"

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,  # they hold people's mail
        )
        sa.event.listen(self.engine, "connect", self._configure)

    def begin(self, connection: sa.Connection, *, write: bool) -> datetime:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        return datetime.now(UTC)

    def exclusive(self) -> FileLock:
        return FileLock(f"{self.path}.lock", is_singleton=True)

    def copy_to(self, path: Path) -> None:
        """One consistent copy, which holds up no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def _configure(self, connection: sqlite3.Connection, _record: object) -> None:
        with closing(connection.cursor()) as cursor:
            if cursor.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                with self.exclusive():  # of two that switch at once, one fails without waiting
                    cursor.execute("PRAGMA journal_mode=WAL")
            # The mark made before a send must survive a power cut, or the mail could go twice.
            cursor.execute("PRAGMA synchronous=FULL")
            cursor.execute("PRAGMA foreign_keys=ON")
