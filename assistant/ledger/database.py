"""Transactions on the ledger, and the leases that this process holds."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from assistant.errors import Unavailable
from assistant.ledger.actions import Actions
from assistant.ledger.addresses import Addresses
from assistant.ledger.backends import BUSY_SECONDS, Backend, Mode
from assistant.ledger.history import History
from assistant.ledger.leases import LEASE_TIME, Lease, Leases
from assistant.ledger.requests import Requests
from assistant.ledger.store import Work
from assistant.ledger.threads import Threads

log = logging.getLogger(__name__)

Clock = Callable[[], datetime]


class Transaction:
    def __init__(self, connection: sa.Connection, now: datetime, lease_time: timedelta) -> None:
        self.connection = connection
        self.now = now
        self.work = work = Work()
        self.threads = Threads(connection, now, work)
        self.requests = Requests(connection, now, work)
        self.actions = Actions(connection, now, work)
        self.history = History(connection, now, work)
        self.addresses = Addresses(connection, now, work)
        self.leases = Leases(connection, now, work, lease_time)


_with_each_write: ContextVar[Callable[[Transaction], None] | None] = ContextVar(
    "with_each_write", default=None
)


class Ledger:
    def __init__(
        self, backend: Backend, clock: Clock | None = None, lease_time: timedelta = LEASE_TIME
    ) -> None:
        """Without a clock, leases and due times go by the database's, which all machines share."""
        self.backend = backend
        self.lease_time = lease_time
        self.clock = clock or (lambda: datetime.now(UTC))
        self._given_clock = clock
        # Threads queue here, so that a process has one writer at most waiting at the database.
        self._writer = threading.Lock()
        # Background work queues here first, so only one such write is ever ahead of a decision.
        self._background = threading.Lock()
        self._held: set[Lease] = set()

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view."""
        return self._begin(Mode.READ)

    def write(
        self, lease: Lease | None = None, *, durable: bool = True
    ) -> AbstractContextManager[Transaction]:
        """Writers run one at a time. Given a lease, only its present holder gets in.

        A write that is not durable does not wait for the disk, so a power cut may undo it.
        """
        mode = Mode.WRITE if durable else Mode.UNSYNCED_WRITE
        return self._write(mode, lease, background=bool(lease and lease.background))

    def write_in_background(self) -> AbstractContextManager[Transaction]:
        """For one of many writes in a row. It is not durable."""
        return self._write(Mode.UNSYNCED_WRITE, None, background=True)

    @contextmanager
    def with_each_write(self, also: Callable[[Transaction], None]) -> Iterator[None]:
        """Every durable write that the block makes on this thread begins with `also`."""
        token = _with_each_write.set(also)
        try:
            yield
        finally:
            _with_each_write.reset(token)

    @contextmanager
    def hold(self, name: str) -> Iterator[Lease | None]:
        """Take a lease for background work. Yields None if another worker has it."""
        with self.write_in_background() as tx:
            lease = tx.leases.acquire(name, background=True)
        with self.holding(lease):
            yield lease

    @contextmanager
    def holding(self, lease: Lease | None) -> Iterator[None]:
        """Renew a lease that has just been acquired, and release it after the block."""
        if lease:
            self._held.add(lease)
        try:
            yield
        finally:
            if lease and lease in self._held:
                self._held.discard(lease)
                # If the database is away, the lease lapses by itself.
                with suppress(Unavailable), self.write(durable=False) as tx:
                    tx.leases.release([lease])

    def let_go(self, tx: Transaction, lease: Lease) -> None:
        """Release a lease in the transaction of its last write, so that nothing comes between."""
        tx.leases.release([lease])
        tx.work.on_commit.append(lambda: self._held.discard(lease))

    def renew_leases(self) -> None:
        with self.write(durable=False) as tx:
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
        self.backend.close()

    @contextmanager
    def _write(self, mode: Mode, lease: Lease | None, *, background: bool) -> Iterator[Transaction]:
        queue = self._taking(self._background) if background else nullcontext()
        with queue, self._taking(self._writer):
            with self._begin(mode) as tx:
                if lease:
                    tx.leases.check(lease)
                if mode is Mode.WRITE and (also := _with_each_write.get()):
                    also(tx)
                yield tx
            for call in tx.work.on_commit:
                call()
        for event, fields in tx.work.events:
            log.info(event, extra=fields)

    @contextmanager
    def _taking(self, lock: "threading.Lock") -> Iterator[None]:
        if not lock.acquire(timeout=BUSY_SECONDS):
            raise self._unavailable("it stays busy")
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _begin(self, mode: Mode) -> Iterator[Transaction]:
        with self.explaining(), self.backend.transaction(mode) as (connection, now):
            now = self._given_clock() if self._given_clock else now
            yield Transaction(connection, now, self.lease_time)

    def _unavailable(self, cause: str) -> Unavailable:
        backend = self.backend
        return Unavailable(
            f"The database {backend.name} cannot be used: {cause}. "
            f"{backend.advice}, then try again.",
            code="database_unavailable",
        )
