"""The use cases. Pages, routes, commands and tasks all go through these modules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from assistant.accounts import Accounts
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease


class Wakeups(Protocol):
    """Hints that there is work. They never raise, and may be lost or repeated."""

    def thread(self, thread_id: str) -> None: ...

    def actions(self) -> None: ...


class Channel(Protocol):
    """A way to reach the person when they are not looking at the inbox."""

    @property
    def key(self) -> str:
        """The same in every worker, and after a restart."""

    @property
    def name(self) -> str:
        """Fit for the log."""

    @property
    def content(self) -> bool:
        """Whether it may be told what the cards say."""

    def send(self, title: str, body: str) -> None:
        """Both are plain text. Raises Unavailable."""


@dataclass(frozen=True)
class Service:
    """What the use cases work with."""

    ledger: Ledger
    accounts: Accounts
    wake: Wakeups
    undo_delay: timedelta
    max_model_calls: int
    max_tokens: int | None  # for one request
    context_tokens: int  # for one call of a model
    retention: timedelta | None  # how long an ended request is kept
    channels: Sequence[Channel]
    pages_url: Callable[[], str]  # asked each time, since the pages may start after a worker
    remind_after: timedelta | None  # less than `expire_after`, and None without a channel
    expire_after: timedelta | None

    def now(self) -> datetime:
        return self.local(self.ledger.clock())

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.accounts.owner.zone)

    @contextmanager
    def write(self, lease: Lease | None = None) -> Iterator[Transaction]:
        """Change the ledger, then wake workers for whatever that made due."""
        with self.ledger.write(lease) as tx:
            yield tx
        if tx.work.actions:
            self.wake.actions()
        for thread_id in tx.work.threads:
            self.wake.thread(thread_id)
