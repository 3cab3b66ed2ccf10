"""SQLite, for any number of processes on one machine."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from assistant.ledger.backends import BUSY_SECONDS, Mode

KEPT_CONNECTIONS = 32
# The record that a send has started must survive a power cut, or the mail could go twice.
SYNCHRONOUS = {Mode.WRITE: "FULL", Mode.UNSYNCED_WRITE: "NORMAL"}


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
        # Going through the engine's pool costs more than most transactions do. The last one used
        # is taken first, because its cache of pages is still good.
        self._idle: list[sa.Connection] = []

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[tuple[sa.Connection, datetime]]:
        connection = self._take()
        try:
            driver = connection.connection.driver_connection
            assert driver
            if mode is Mode.READ:
                driver.execute("BEGIN")
            else:
                driver.execute(f"PRAGMA synchronous={SYNCHRONOUS[mode]}")
                driver.execute("BEGIN IMMEDIATE")
            yield connection, datetime.now(UTC)
            driver.commit()
        except BaseException:
            connection.close()  # which rolls back
            raise
        if len(self._idle) < KEPT_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
        self.engine.dispose()

    def exclusive(self) -> FileLock:
        return FileLock(f"{self.path}.lock", is_singleton=True)

    def copy_to(self, path: Path) -> None:
        """One consistent copy, which holds up no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def _take(self) -> sa.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = self.engine.connect()
            connection.begin()  # sends nothing, and keeps Alembic from committing by itself
            return connection

    def _configure(self, connection: sqlite3.Connection, _record: object) -> None:
        with closing(connection.cursor()) as cursor:
            if cursor.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                with self.exclusive():  # of two that switch at once, one fails without waiting
                    cursor.execute("PRAGMA journal_mode=WAL")
            cursor.execute("PRAGMA synchronous=FULL")
            cursor.execute("PRAGMA foreign_keys=ON")
