"""While a model is down its work waits. It is tried ever more seldom, and the owner hears once."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa

from assistant.features.triage import entries
from assistant.features.triage.entries import Stage
from assistant.features.triage.store import PATH
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import new_id
from assistant.ledger.tables import Moment, Words, metadata

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=5), timedelta(minutes=5)
TELL_AFTER = 3  # failures in a row: a hiccup is no news
TELL_EVERY = timedelta(hours=1)  # at most, however often the model comes and goes

_KEY = "triage-outage"
_OURS = bulletins.bulletins.c.key.startswith(_KEY)


class Work(StrEnum):
    """Each may have a model of its own."""

    VERDICTS = "verdicts"
    DRAFTS = "drafts"


table = sa.Table(
    "triage_outages",
    metadata,
    sa.Column("work", sa.Text, primary_key=True),
    sa.Column("problem", Words, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("retry_at", Moment, nullable=False),
    sa.Column("needs_probe", sa.Boolean, nullable=False),
    sa.Column("told", sa.Boolean, nullable=False),
)

_WAITING = {
    Work.VERDICTS: entries.at(Stage.UNSORTED),
    Work.DRAFTS: entries.at(Stage.TO_DRAFT, Stage.DRAFTING),
}


@dataclass(frozen=True)
class Outage:
    work: Work
    problem: str  # the last failure, with its cause and its fix
    failures: int
    retry_at: datetime
    needs_probe: bool  # the next try is a made-up mail, which cannot be what the model fails on
    told: bool


def current(tx: Transaction) -> dict[Work, Outage]:
    rows = tx.connection.execute(sa.select(table).order_by(table.c.work.desc()))
    return {Work(row.work): Outage(Work(row.work), *row[1:]) for row in rows}


def holds_up_mail(tx: Transaction, work: Work) -> bool:
    return bool(entries.oldest(tx, _WAITING[work], limit=1))


def note_failure(
    tx: Transaction, work: Work, problem: str, *, certain: bool, needs_probe: bool
) -> None:
    """`certain` says that no mail can be the cause."""
    last = current(tx).get(work)
    failures = last.failures + 1 if last else 1
    wait = min(FIRST_WAIT * 2 ** min(failures - 1, 10), LONGEST_WAIT)
    outage = Outage(work, problem, failures, tx.now + wait, needs_probe, bool(last and last.told))
    if certain and failures >= TELL_AFTER and not outage.told:
        outage = replace(outage, told=_tell(tx, problem))
    tx.connection.execute(table.delete().where(table.c.work == work))
    tx.connection.execute(table.insert().values(asdict(outage)))


def note_answered_probe(tx: Transaction, work: Work) -> None:
    """The outage ends only when real work succeeds, or the waits would never grow."""
    tx.connection.execute(table.update().where(table.c.work == work).values(needs_probe=False))


def retry_now(tx: Transaction) -> None:
    tx.connection.execute(table.update().values(retry_at=tx.now))


def end(tx: Transaction, work: Work) -> None:
    """The bulletin goes with the last outage, since it is no longer true."""
    ended = tx.connection.execute(table.delete().where(table.c.work == work)).rowcount
    if ended and not current(tx):
        bulletins.dismiss(tx, _OURS)


def _tell(tx: Transaction, problem: str) -> bool:
    """Returns whether the owner has a bulletin of this outage now."""
    if bulletins.count(tx, _OURS):
        return True
    lately = bulletins.bulletins.c.posted_at > tx.now - TELL_EVERY
    if tx.connection.scalar(sa.select(sa.exists().where(_OURS, lately))):
        return False
    text = f"{problem} No mail is skipped: triage goes on by itself once the model answers."
    bulletins.post(tx, new_id(_KEY), "New mail waits for the model", text, PATH)
    return True
