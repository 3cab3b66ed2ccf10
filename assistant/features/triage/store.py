"""Triage's settings, how far it has watched the mail, and the model calls that it has made."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.tables import Moment, Serial, Words, metadata

HOUR = timedelta(hours=1)
_IDS_PER_QUERY = 500

triage = sa.Table(
    "triage",
    metadata,
    sa.Column("enabled", sa.Boolean, primary_key=True),  # there is one row at most
    sa.Column("instructions", Words, nullable=False),
    sa.Column("hourly_cap", sa.Integer, nullable=False),
    sa.Column("inbox_mark", sa.Text),
    sa.Column("sent_mark", sa.Text),
    sa.Column("problem", Words, nullable=False),
)

# Only ids. They outlive the verdicts, so that deleting old ones replays nothing.
seen = sa.Table("triage_seen", metadata, sa.Column("message_id", sa.Text, primary_key=True))

calls = sa.Table(
    "triage_calls",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("at", Moment, nullable=False, index=True),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class State:
    enabled: bool = False
    instructions: str = ""
    hourly_cap: int = 60
    inbox_mark: str | None = None  # without one, the watch begins at the next look
    sent_mark: str | None = None
    problem: str = ""  # why the last look at the mailbox failed


def state(tx: Transaction) -> State:
    row = tx.connection.execute(sa.select(triage)).mappings().first()
    return State(**row) if row else State()


def update(tx: Transaction, **values: Any) -> None:
    if not tx.connection.execute(triage.update().values(values)).rowcount:
        tx.connection.execute(triage.insert().values(asdict(State(**values))))


def first_sight(tx: Transaction, message_ids: Sequence[str]) -> set[str]:
    """Those that have not been seen before. From now on they have."""
    new = set(message_ids)
    for start in range(0, len(message_ids), _IDS_PER_QUERY):
        some = seen.c.message_id.in_(message_ids[start : start + _IDS_PER_QUERY])
        new.difference_update(tx.connection.scalars(sa.select(seen).where(some)))
    if new:
        tx.connection.execute(seen.insert(), [{"message_id": each} for each in new])
    return new


def count_calls(tx: Transaction, number: int) -> None:
    tx.connection.execute(calls.delete().where(calls.c.at <= tx.now - HOUR))
    tx.connection.execute(calls.insert(), [{"at": tx.now}] * number)


def calls_this_hour(tx: Transaction) -> int:
    query = sa.select(sa.func.count()).where(calls.c.at > tx.now - HOUR)
    return tx.connection.execute(query).scalar_one()
