"""Transactions on the ledger, and the leases that this process holds."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from assistant.errors import Unavailable
from assistant.ledger.actions import Actions
from assistant.ledger.addresses import Addresses
from assistant.ledger.backends import BUSY_SECONDS, Backend
from assistant.ledger.history import History
from assistant.ledger.leases import Lease, Leases
from assistant.ledger.requests import Requests
from assistant.ledger.store import Work
from assistant.ledger.threads import Threads

log = logging.getLogger(__name__)

Clock = Callable[[], datetime]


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
    def __init__(self, backend: Backend, clock: Clock | None = None) -> None:
        """Without a clock, leases and due times go by the database's, which all machines share."""
        self.backend = backend
        self.clock = clock or (lambda: datetime.now(UTC))
        self._given_clock = clock
        # Threads queue here, so that a process has one writer at most waiting at the database.
        self._writer = threading.Lock()
        self._held: set[Lease] = set()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view."""
        with self._begin(write=False) as tx:
            yield tx

    @contextmanager
    def write(self, lease: Lease | None = None) -> Iterator[Transaction]:
        """Writers run one at a time. Given a lease, only its present holder gets in."""
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise self._unavailable("it stays busy")
        try:
            with self._begin(write=True) as tx:
                if lease:
                    tx.leases.check(lease)
                yield tx
            for call in tx.work.on_commit:
                call()
        finally:
            self._writer.release()
        for event, fields in tx.work.events:
            log.info(event, extra=fields)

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
            with suppress(Unavailable), self.write() as tx:  # it then lapses by itself
                tx.leases.release([lease])

    def renew_leases(self) -> None:
        with self.write() as tx:
            tx.leases.renew(self._held.copy())

    def release_leases(self, tx: Transaction, keep: Collection[str] = ()) -> set[str]:
        """Hand work to the next worker at once, and fence this one out. Returns what is kept."""
        held = self._held.copy()
        tx.leases.release([lease for lease in held if lease.name not in keep])
        return {lease.name for lease in held if lease.name in keep}

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn trouble with the database into an error that says what to do."""
        driver = self.backend.engine.dialect.loaded_dbapi
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, driver.IntegrityError):
                raise  # a fault in the code, not in the database
            # The later lines of a server's message can quote the data.
            raise self._unavailable(str(cause).partition("\n")[0]) from error

    def close(self) -> None:
        self.backend.engine.dispose()

    @contextmanager
    def _begin(self, *, write: bool) -> Iterator[Transaction]:
        with self.explaining(), self.backend.engine.connect() as connection:
            now = self.backend.begin(connection, write=write)
            yield Transaction(connection, self._given_clock() if self._given_clock else now)
            connection.commit()

    def _unavailable(self, cause: str) -> Unavailable:
        backend = self.backend
        return Unavailable(
            f"The database {backend.name} cannot be used: {cause}. "
            f"{backend.advice}, then try again."
        )
