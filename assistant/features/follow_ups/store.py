"""Follow-ups as they are stored: each is a watch for the answer to one mail."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, Actor
from assistant.ledger.tables import Moment, Words, actions, metadata

FOLLOW_UP = Actor("follow-up", "schedule")

follow_ups = sa.Table(
    "follow_ups",
    metadata,
    sa.Column("id", Words, primary_key=True),
    sa.Column("action_id", sa.Text, nullable=False),
    sa.Column("message_id", sa.Text),
    sa.Column("subject", Words, nullable=False),
    sa.Column("awaiting", sa.JSON, nullable=False),
    sa.Column("deadline", Moment, nullable=False),
    sa.Column("nudge", Words, nullable=False),
    sa.Column("seen", sa.JSON, nullable=False),
    sa.Column("doubts", sa.JSON, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("note", Words, nullable=False),
    sa.Column("nudge_request_id", sa.Text),
    sa.Column("due_at", Moment, index=True),
    sa.Column("ended_at", Moment),
    sa.Column("mail_action_id", sa.Text),
)


class Status(StrEnum):
    WATCHING = "watching"
    NUDGING = "nudging"  # the nudge is in the queue, or on its way
    ANSWERED = "answered"
    NUDGED = "nudged"
    DROPPED = "dropped"  # it ended with neither an answer nor a nudge
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (self.WATCHING, self.NUDGING)


@dataclass(frozen=True)
class Watch:
    id: str
    action_id: str  # of the approved follow-up
    message_id: str | None  # None until the mail that its request sends is in the mailbox
    subject: str
    awaiting: Sequence[str]
    deadline: datetime
    nudge: str
    seen: Sequence[str] = ()  # the ids of mails that are not the answer, so none is read twice
    doubts: Sequence[str] = ()  # what came instead, and may make a nudge a mistake
    status: Status = Status.WATCHING
    note: str = ""  # how it ended, or what holds it up
    nudge_request_id: str | None = None
    due_at: datetime | None = None  # for the next look
    ended_at: datetime | None = None
    mail_action_id: str | None = None  # of the mail that its card names, if that was partly refused

    def ended(self, status: Status, note: str, now: datetime) -> "Watch":
        return replace(self, status=status, note=note, due_at=None, ended_at=now)


def add(tx: Transaction, watch: Watch) -> None:
    """Safe to repeat."""
    if not _all(tx, follow_ups.c.id == watch.id):
        tx.connection.execute(follow_ups.insert().values(asdict(watch)))


def save(tx: Transaction, watch: Watch) -> None:
    change = follow_ups.update().where(follow_ups.c.id == watch.id).values(asdict(watch))
    tx.connection.execute(change)


def get(tx: Transaction, watch_id: str) -> Watch:
    if found := _all(tx, follow_ups.c.id == watch_id):
        return found[0]
    raise NotFound(f"There is no follow-up {watch_id[:60]!r}. List them to see their ids.")


def due(tx: Transaction) -> list[Watch]:
    """Also those that had ended, and whose nudge has been proposed again."""
    waiting = actions.c.status.in_([ActionStatus.PENDING, ActionStatus.APPROVED])
    again = follow_ups.c.nudge_request_id.in_(sa.select(actions.c.request_id).where(waiting))
    return _all(tx, (follow_ups.c.due_at <= tx.now) | (follow_ups.c.due_at.is_(None) & again))


def with_nudge(tx: Transaction, request_id: str) -> Watch | None:
    return next(iter(_all(tx, follow_ups.c.nudge_request_id == request_id)), None)


def every(tx: Transaction, most_ended: int) -> list[Watch]:
    """The open ones by deadline, then those that ended last."""
    ended = sa.select(follow_ups).where(follow_ups.c.ended_at.is_not(None))
    latest = ended.order_by(follow_ups.c.ended_at.desc(), follow_ups.c.id).limit(most_ended)
    return [*_all(tx, follow_ups.c.ended_at.is_(None)), *map(_watch, tx.connection.execute(latest))]


def delete_ended(tx: Transaction, before: datetime) -> None:
    tx.connection.execute(follow_ups.delete().where(follow_ups.c.ended_at < before))


def _all(tx: Transaction, condition: sa.ColumnElement[bool]) -> list[Watch]:
    query = sa.select(follow_ups).where(condition).order_by(follow_ups.c.deadline, follow_ups.c.id)
    return [_watch(row) for row in tx.connection.execute(query)]


def _watch(row: sa.Row[Any]) -> Watch:
    return replace(Watch(**row._asdict()), status=Status(row.status))
