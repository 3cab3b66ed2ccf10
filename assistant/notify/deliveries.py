"""What each channel has been told. What there is to tell is in the history and the bulletins."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from assistant.access import delegates
from assistant.access.delegates import Delegate
from assistant.ledger import bulletins
from assistant.ledger.action_rows import NEEDS_PERSON
from assistant.ledger.database import Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import Moment, actions, history, metadata, requests, threads
from assistant.service.requests import failures

channels = sa.Table(
    "channels",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("since", Moment, nullable=False),
)

deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("channel", sa.Text, primary_key=True),
    sa.Column("request_id", sa.Text, primary_key=True),
    sa.Column("told", sa.BigInteger, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("due_at", Moment, nullable=False),
)

# Stands in for a request: the bulletins are one more history, whose lines are their numbers.
BULLETINS = "bulletins"

_WITH_CARDS = sa.select(actions.c.request_id).where(NEEDS_PERSON)
_WAITING = _WITH_CARDS.union(failures.WAITING)


@dataclass(frozen=True)
class Delivery:
    channel: str
    request_id: str
    told: int  # the last line of the request's history that the channel is done with
    tries: int  # at telling it of the lines after that


def key_of(delegate: str) -> str:
    return f"delegate:{delegate}"


def keep_channels(tx: Transaction, keys: Collection[str]) -> None:
    """Note when each channel first appeared, and forget what no longer matters."""
    run = tx.connection.execute
    run(channels.delete().where(channels.c.key.not_in(keys)))
    names = [each.name for each in delegates.every(tx) if each.notify_url]
    over = deliveries.c.request_id.not_in(_WAITING) & (deliveries.c.request_id != BULLETINS)
    over &= deliveries.c.request_id.not_in(_failed(names))
    gone = deliveries.c.channel.not_in([*keys, *map(key_of, names)])
    run(deliveries.delete().where(gone | over))
    for key in keys:
        if not known_since(tx, key):
            run(channels.insert().values(key=key, since=tx.now))


def known_since(tx: Transaction, channel: str) -> datetime | None:
    query = sa.select(channels.c.since).where(channels.c.key == channel)
    since: datetime | None = tx.connection.scalar(query)
    return since


def next_due(tx: Transaction, channel: str, delegate: Delegate | None) -> Delivery | None:
    if delegate:
        return _next_plan(tx, channel, _WITH_CARDS.union(_failed([delegate.name])))
    return _next_plan(tx, channel, _WAITING) or _new_bulletins(tx, channel)


def next_try(tx: Transaction, channel: str, after: datetime) -> datetime | None:
    later = (deliveries.c.channel == channel) & (deliveries.c.due_at > after)
    query = sa.select(sa.func.min(deliveries.c.due_at)).where(later)
    due_at: datetime | None = tx.connection.scalar(query)
    return due_at


def save(tx: Transaction, delivery: Delivery, due_at: datetime) -> None:
    tx.connection.execute(deliveries.delete().where(_row(delivery.channel, delivery.request_id)))
    tx.connection.execute(deliveries.insert().values(**asdict(delivery), due_at=due_at))


def _failed(origins: Collection[str]) -> sa.Select[Any]:
    """No queue holds these. They have an alias, so that no query around them takes their table."""
    own = requests.alias()
    return (
        sa.select(own.c.id)
        .join(threads, threads.c.id == own.c.thread_id)
        .where(own.c.status == RequestStatus.FAILED, threads.c.origin.in_(origins))
    )


def _next_plan(tx: Transaction, channel: str, waiting: sa.CompoundSelect[Any]) -> Delivery | None:
    """The oldest plan that waits, whose agents are at rest, and whose history has gone on."""
    told = sa.func.coalesce(deliveries.c.told, 0)
    of_channel = (deliveries.c.request_id == requests.c.id) & (deliveries.c.channel == channel)
    query = (
        sa.select(requests.c.id, told, sa.func.coalesce(deliveries.c.tries, 0))
        .outerjoin_from(requests, deliveries, of_channel)
        .where(
            requests.c.id.in_(waiting),
            requests.c.status.not_in([RequestStatus.QUEUED, RequestStatus.RUNNING]),
            deliveries.c.due_at.is_(None) | (deliveries.c.due_at <= tx.now),
            sa.exists().where(history.c.request_id == requests.c.id, history.c.seq > told),
        )
        .order_by(requests.c.created_at)
        .limit(1)
    )
    row = tx.connection.execute(query).first()
    return Delivery(channel, *row) if row else None


def _new_bulletins(tx: Transaction, channel: str) -> Delivery | None:
    row = tx.connection.execute(sa.select(deliveries).where(_row(channel, BULLETINS))).first()
    told, tries, due_at = (row.told, row.tries, row.due_at) if row else (0, 0, tx.now)
    due = due_at <= tx.now and bulletins.last_seq(tx) > told
    return Delivery(channel, BULLETINS, told, tries) if due else None


def _row(channel: str, request_id: str) -> sa.ColumnElement[bool]:
    return (deliveries.c.channel == channel) & (deliveries.c.request_id == request_id)
