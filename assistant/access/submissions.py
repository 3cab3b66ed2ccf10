"""The forms that have been sent, so that each is carried out once by whichever process gets it.

A row holds digests and a sealed answer. Only what the browser sent can find or open it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import sleep

import sqlalchemy as sa

from assistant.errors import Conflict, Unavailable
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.tables import Moment, Serial, metadata

POLL_SECONDS = 0.05
# For this long after the answer, a repeat is the same press, unless another form has been sent.
FRESH = timedelta(seconds=10)

submissions = sa.Table(
    "submissions",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("form", sa.Text, nullable=False, index=True),
    sa.Column("answer", sa.Text),
    sa.Column("sent_at", Moment, nullable=False, index=True),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Submission:
    form: str  # a digest of the form as it was shown
    digest: str  # of all that was sent with it


@dataclass(frozen=True)
class Earlier:
    """What came of the same submission before."""

    answer: str | None  # None if it changed the ledger and was then cut off
    fresh: bool


@dataclass
class Attempt:
    """The sole right to carry out a submission."""

    ledger: Ledger
    submission: Submission
    lease: Lease
    wrote: bool = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Whatever the block writes also records the submission, so no crash can part the two."""
        ended = threading.Event()
        threading.Thread(target=self._renew, args=(ended,), daemon=True).start()
        try:
            with self.ledger.with_each_write(self._record):
                yield
        finally:
            ended.set()

    def answered(self, answer: str) -> None:
        with suppress(Unavailable), self.ledger.write(durable=False) as tx:
            # Whoever changes a form, sends it and changes it back is not repeating themselves.
            superseded = submissions.c.form == self.submission.form
            tx.connection.execute(submissions.delete().where(superseded))
            self._insert(tx, answer)
            tx.leases.release([self.lease])

    def failed(self, *, refused: bool) -> None:
        """It may be tried again, unless it broke off after a write that might be its effect."""
        with suppress(Unavailable), self.ledger.write(durable=False) as tx:
            if refused:
                tx.connection.execute(submissions.delete().where(_is(self.submission)))
            tx.leases.release([self.lease])

    def _record(self, tx: Transaction) -> None:
        tx.leases.check(self.lease)
        self.wrote = True
        if not _earlier(tx, self.submission):
            self._insert(tx, None)

    def _insert(self, tx: Transaction, answer: str | None) -> None:
        row = {**vars(self.submission), "answer": answer, "sent_at": tx.now}
        tx.connection.execute(submissions.insert(), row)

    def _renew(self, ended: threading.Event) -> None:
        while not ended.wait(self.ledger.lease_time.total_seconds() / 4):
            with suppress(Unavailable), self.ledger.write(durable=False) as tx:
                tx.leases.renew([self.lease])


def begin(
    ledger: Ledger, submission: Submission, *, may_write: bool, given_up: Callable[[], bool]
) -> Attempt | Earlier | None:
    """Waits while the same submission is being carried out. None: it is new, and may not write."""
    name = f"form:{submission.digest}"
    while True:
        with ledger.write(durable=False) if may_write else ledger.read() as tx:
            if not tx.leases.is_held(name):
                earlier = _earlier(tx, submission)
                lease = tx.leases.acquire(name) if may_write and not earlier else None
                return Attempt(ledger, submission, lease) if lease else earlier
        sleep(POLL_SECONDS)
        # Each press makes a browser drop the one before, which would keep a thread for nobody.
        if given_up():
            raise Conflict("This form had been sent before, and is still being carried out.")


def forget(tx: Transaction, before: datetime) -> None:
    tx.connection.execute(submissions.delete().where(submissions.c.sent_at < before))


def _earlier(tx: Transaction, submission: Submission) -> Earlier | None:
    row = tx.connection.execute(sa.select(submissions).where(_is(submission))).first()
    if row is None:
        return None
    last = tx.connection.scalar(sa.select(sa.func.max(submissions.c.seq)))
    return Earlier(row.answer, fresh=row.seq == last and tx.now - row.sent_at < FRESH)


def _is(submission: Submission) -> sa.ColumnElement[bool]:
    return submissions.c.digest == submission.digest
