"""Snoozes: for each mail that waits in the Snoozed folder, when it is to come back.

A row outlasts the action that made it, whose history may be tidied away first.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import ASSISTANT, Action, ActionStatus
from assistant.ledger.tables import Moment, actions, metadata

LEASE = "snoozes"  # held while mail is brought back
_IDS_PER_QUERY = 500

snoozes = sa.Table(
    "snoozes",
    metadata,
    sa.Column("message_id", sa.Text, primary_key=True),
    sa.Column("action_id", sa.Text, nullable=False),
    sa.Column("until", Moment, nullable=False),
    sa.Column("due_at", Moment, nullable=False, index=True),
    sa.Column("started", sa.Boolean, nullable=False),
)


@dataclass(frozen=True)
class Snooze:
    message_id: str
    action_id: str
    until: datetime
    due_at: datetime  # for the next try
    started: bool = False  # a try may have moved it to the inbox


def set_for(tx: Transaction, action: Action, message_ids: Sequence[str], until: datetime) -> None:
    """Safe to repeat. It takes the place of any earlier snooze of these mails."""
    earlier = [it for it in of(tx, message_ids) if it.action_id != action.id and it.until != until]
    for action_id, count in Counter(it.action_id for it in earlier).items():
        add_to_receipt(tx, action_id, {"Since snoozed until another time": count})
    end(tx, message_ids)
    add(tx, [Snooze(each, action.id, until, until) for each in message_ids])


def add(tx: Transaction, new: Sequence[Snooze]) -> None:
    if new:
        tx.connection.execute(snoozes.insert(), [asdict(each) for each in new])


def update(tx: Transaction, message_ids: Sequence[str], **values: object) -> None:
    for some in _among(message_ids):
        tx.connection.execute(snoozes.update().where(some).values(values))


def end(tx: Transaction, message_ids: Sequence[str]) -> None:
    for some in _among(message_ids):
        tx.connection.execute(snoozes.delete().where(some))


def of(tx: Transaction, message_ids: Sequence[str]) -> list[Snooze]:
    return [it for some in _among(message_ids) for it in _all(tx, sa.select(snoozes).where(some))]


def until(tx: Transaction, message_ids: Sequence[str]) -> dict[str, datetime]:
    """It holds only for a mail that is still in the folder."""
    return {each.message_id: each.until for each in of(tx, message_ids)}


def every(tx: Transaction) -> list[Snooze]:
    return _all(tx, sa.select(snoozes))


def due(tx: Transaction, limit: int) -> list[Snooze]:
    """Not while its action is under way, which may have yet to move the mail."""
    under_way = sa.exists().where(
        actions.c.id == snoozes.c.action_id,
        actions.c.status.in_([ActionStatus.APPROVED, ActionStatus.RUNNING]),
    )
    query = sa.select(snoozes).where(snoozes.c.due_at <= tx.now, ~under_way)
    return _all(tx, query.order_by(snoozes.c.due_at, snoozes.c.message_id).limit(limit))


def any_put_off(tx: Transaction) -> bool:
    return bool(
        tx.connection.scalar(sa.select(sa.exists().where(snoozes.c.due_at > snoozes.c.until)))
    )


def add_to_receipt(tx: Transaction, action_id: str, counts: Mapping[str, int]) -> None:
    """What has become of the mail that this action snoozed."""
    with suppress(NotFound):
        action = tx.actions.get(action_id)
        if action.receipt and action.journal.any_worked:
            entry = Outcome(StepState.DONE, counts=counts)
            journal = action.journal.with_entries({f"afterwards {len(action.journal)}": entry})
            receipt = asdict(journal.receipt())
            tx.actions.set_journal(action, journal, receipt=receipt)
            tx.actions.log(action, "receipt_updated", ASSISTANT, receipt=receipt)


def _among(message_ids: Sequence[str]) -> Iterator[sa.ColumnElement[bool]]:
    for first in range(0, len(message_ids), _IDS_PER_QUERY):
        yield snoozes.c.message_id.in_(message_ids[first : first + _IDS_PER_QUERY])


def _all(tx: Transaction, query: sa.Executable) -> list[Snooze]:
    return [Snooze(**row._asdict()) for row in tx.connection.execute(query)]
