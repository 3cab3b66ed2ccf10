"""The database behind the ledger: transactions, and the leases that this process holds."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

import sqlalchemy as sa

from assistant.errors import Unavailable
from assistant.ledger.actions import Actions
from assistant.ledger.addresses import Addresses
from assistant.ledger.history import History
from assistant.ledger.leases import Lease, Leases
from assistant.ledger.requests import Requests
from assistant.ledger.store import Work
from assistant.ledger.threads import Threads

Clock = Callable[[], datetime]

BUSY_SECONDS = 30


class Transaction:
    def __init__(self, connection: sa.Connection, now: datetime) -> None:
        self.connection = connection
        self.now = now
        self.work = Work()
        shared = (connection, now, self.work)
        self.threads = Threads(*shared)
        self.requests = Requests(*shared)
        self.actions = Actions(*shared)
        self.history = History(*shared)
        self.addresses = Addresses(*shared)
        self.leases = Leases(*shared)


class Ledger:
    def __init__(self, path: Path, clock: Clock) -> None:
        self.path = path
        self.clock = clock
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,  # they hold people's mail, and errors end up in logs
        )
        sa.event.listen(self._engine, "connect", _configure)
        # SQLite makes a blocked writer sleep and poll. Threads queue here instead.
        self._writer = threading.Lock()
        self._held: set[Lease] = set()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view."""
        with self._begin("BEGIN") as tx:
            yield tx

    @contextmanager
    def write(self, lease: Lease | None = None) -> Iterator[Transaction]:
        """Writers run one at a time. Given a lease, only its present holder gets in."""
        with self._writer, self._begin("BEGIN IMMEDIATE") as tx:
            if lease:
                tx.leases.check(lease)
            yield tx

    @contextmanager
    def hold(self, name: str) -> Iterator[Lease | None]:
        """Take a lease for the length of the block. Yields None if another worker has it."""
        with self.write() as tx:
            lease = tx.leases.acquire(name)
        if lease is None:
            yield None
            return
        self._held.add(lease)
        try:
            yield lease
        finally:
            self._held.discard(lease)
            with self.write() as tx:
                tx.leases.release([lease])

    def renew_leases(self) -> None:
        with self.write() as tx:
            tx.leases.renew(self._held.copy())

    def release_leases(self) -> None:
        """Hand unfinished work to the next worker at once, and fence this one out."""
        with self.write() as tx:
            tx.leases.release(self._held.copy())

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _begin(self, statement: str) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(statement)
                yield Transaction(connection, self.clock())
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # a fault in the code, not in the database
        except sa.exc.DatabaseError as error:
            raise Unavailable(
                f"The database {self.path} cannot be used: {error.orig}. Nothing was changed. "
                "Check the file and the free space on its disk, then try again."
            ) from error


def _configure(connection: SqliteConnection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    # The mark made before a send must survive a power cut, or the mail could go twice.
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
