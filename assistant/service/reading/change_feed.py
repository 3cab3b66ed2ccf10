"""One cheap look at the ledger that tells every open page whether it is out of date."""

import hmac
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from assistant.access.sign_in import passes
from assistant.ledger import bulletins, progress
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import history, requests, threads
from assistant.service import Service
from assistant.service.delegates import viewing
from assistant.service.requests import failures

POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Snapshot:
    version: str  # differs once a page would
    waiting: int
    progress: Mapping[str, progress.Progress]  # by request
    origins: Mapping[str, str]  # of those requests
    sessions: tuple[object, ...]  # differs once a session has begun or ended


@dataclass(frozen=True)
class _Part:
    """What concerns one delegate."""

    as_of: str  # the owner's version, for as long as which it holds
    state: str
    waiting: int


class ChangeFeed:
    """Any number of readers share one poll, and without readers there is none."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._last: Snapshot | None = None
        self._good_until = 0.0
        self._parts: dict[str, _Part] = {}  # by delegate

    def snapshot(self) -> Snapshot:
        with self._lock:
            if self._last is None or time.monotonic() >= self._good_until:
                with self._ledger.read() as tx:
                    self._last = _take(tx)
                self._good_until = time.monotonic() + POLL_SECONDS
            return self._last

    def for_delegate(self, service: Service, key: bytes) -> Snapshot:
        """Of a narrowed service. It stays the same while only others' things change.

        The version is made of the history's numbers, which would tell how busy the owner is. So it
        is passed on only as a digest with the `key`.
        """
        whole, delegate = self.snapshot(), viewing.delegate_of(service)
        part = self._parts.get(delegate.name)
        if not part or part.as_of != whole.version:
            with self._ledger.read() as tx:
                part = self._parts[delegate.name] = _take_part(service, tx, whole.version)
        version = hmac.digest(key, part.state.encode(), "sha256").hex()[:16]
        own = {it: origin for it, origin in whole.origins.items() if origin == delegate.name}
        return Snapshot(version, part.waiting, {it: whole.progress[it] for it in own}, own, ())


def _take_part(service: Service, tx: Transaction, as_of: str) -> _Part:
    """A delegate's pages show the requests that wait for them or in which they have acted."""
    name = viewing.delegate_of(service).name
    cards = viewing.all_waiting(service, tx)
    acted_in = sa.select(history.c.request_id).where(history.c.actor == name).correlate(None)
    waiting_in = {card.request_id for card in cards}
    latest = sa.select(sa.func.max(history.c.seq))
    count = sa.select(sa.func.count())
    marks = (
        latest.where(history.c.request_id.in_(acted_in)),
        latest.where(history.c.request_id.in_(waiting_in)),
        count.where(threads.c.due_at.is_not(None), threads.c.origin == name),
        count.where(requests.c.status == RequestStatus.RUNNING, requests.c.origin == name),
    )
    state = [*map(tx.connection.scalar, marks), tx.leases.workers(), [card.id for card in cards]]
    return _Part(as_of, str(state), len(cards))


def _take(tx: Transaction) -> Snapshot:
    count = sa.select(sa.func.count())
    # A turn starts and pauses without a line in the history.
    due = tx.connection.scalar(count.where(threads.c.due_at.is_not(None)))
    running = tx.connection.scalar(count.where(requests.c.status == RequestStatus.RUNNING))
    sessions = count.add_columns(sa.func.max(passes.c.expires_at)).where(
        passes.c.expires_at > tx.now
    )
    at_work = progress.by_request(tx)
    posted = f"{bulletins.last_seq(tx)}.{bulletins.count(tx)}"
    return Snapshot(
        version=f"{tx.history.last_seq()}.{due}.{running}.{tx.leases.workers()}.{posted}",
        waiting=tx.actions.count_waiting() + failures.count(tx),
        progress=at_work,
        origins={request_id: tx.requests.origin(request_id) for request_id in at_work},
        sessions=tuple(tx.connection.execute(sessions).one()),
    )
