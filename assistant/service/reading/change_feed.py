"""One cheap look at the ledger that tells every open page whether it is out of date."""

import hmac
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import sqlalchemy as sa

from assistant.access.sign_in import passes
from assistant.ledger import bulletins, progress
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import requests, threads
from assistant.service import Service
from assistant.service.reading import queries
from assistant.service.requests import failures

POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Snapshot:
    version: str  # differs once a page would
    waiting: int
    progress: Mapping[str, progress.Progress]  # by request
    origins: Mapping[str, str]  # of those requests
    sessions: tuple[object, ...]  # differs once a session has begun or ended


class ChangeFeed:
    """Any number of readers share one poll, and without readers there is none."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._last: Snapshot | None = None
        self._good_until = 0.0

    def snapshot(self) -> Snapshot:
        with self._lock:
            if self._last is None or time.monotonic() >= self._good_until:
                with self._ledger.read() as tx:
                    self._last = _take(tx)
                self._good_until = time.monotonic() + POLL_SECONDS
            return self._last


class DelegatesFeed:
    """The feed for one stream of a delegate: their own count, and their own requests' progress."""

    def __init__(self, feed: ChangeFeed, service: Service, name: str, key: bytes) -> None:
        self._feed, self._service, self._name, self._key = feed, service, name, key
        self._version, self._waiting = "", 0

    def snapshot(self) -> Snapshot:
        whole = self._feed.snapshot()
        # The owner's version is made of counts, so only a keyed digest of it is passed on.
        version = hmac.digest(self._key, whole.version.encode(), "sha256").hex()[:16]
        if version != self._version:
            self._version, self._waiting = version, queries.waiting_count(self._service)
        own = {key: origin for key, origin in whole.origins.items() if origin == self._name}
        shown = {key: whole.progress[key] for key in own}
        return replace(whole, version=version, waiting=self._waiting, progress=shown, origins=own)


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
