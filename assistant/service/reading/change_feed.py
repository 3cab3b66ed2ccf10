"""One cheap look at the ledger that tells every open page whether it is out of date."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from assistant.access.sign_in import passes
from assistant.ledger import bulletins, progress
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import requests, threads
from assistant.service.requests import failures

POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Snapshot:
    version: str  # differs once a page would
    waiting: int
    progress: Mapping[str, progress.Progress]  # by request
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


def _take(tx: Transaction) -> Snapshot:
    count = sa.select(sa.func.count())
    # A turn starts and pauses without a line in the history.
    due = tx.connection.scalar(count.where(threads.c.due_at.is_not(None)))
    running = tx.connection.scalar(count.where(requests.c.status == RequestStatus.RUNNING))
    sessions = count.add_columns(sa.func.max(passes.c.expires_at)).where(
        passes.c.expires_at > tx.now
    )
    posted = f"{bulletins.last_seq(tx)}.{bulletins.count(tx)}"
    return Snapshot(
        version=f"{tx.history.last_seq()}.{due}.{running}.{tx.leases.workers()}.{posted}",
        waiting=tx.actions.count_waiting() + failures.count(tx),
        progress=progress.by_request(tx),
        sessions=tuple(tx.connection.execute(sessions).one()),
    )
