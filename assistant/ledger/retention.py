"""Deleting old requests. Nothing else ever removes a line of the history."""

from datetime import datetime

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import model_calls
from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.ledger.tables import actions, calls, history, requests, threads


def delete_requests(tx: Transaction, quiet_since: datetime, limit: int) -> list[str]:
    """Delete requests that have ended and have had no event since. Returns the thread of each."""
    open_action = sa.exists().where(
        actions.c.request_id == requests.c.id,
        actions.c.status.in_([status for status in ActionStatus if not status.ended]),
    )
    later_event = sa.exists().where(
        history.c.request_id == requests.c.id, history.c.at >= quiet_since
    )
    found = tx.connection.execute(
        sa.select(requests.c.id, requests.c.thread_id)
        .where(
            requests.c.status.in_([status for status in RequestStatus if status.ended]),
            requests.c.created_at < quiet_since,
            ~open_action,
            ~later_event,
        )
        .limit(limit)
    ).all()
    parts = (history, calls, model_calls, actions)
    for column in (*(table.c.request_id for table in parts), requests.c.id):
        tx.connection.execute(sa.delete(column.table).where(column.in_([row.id for row in found])))
    for thread_id in {row.thread_id for row in found}:
        tx.threads.make_due(thread_id)  # a failed request has left a checkpoint to drop
    return [row.thread_id for row in found]


def delete_empty_threads(tx: Transaction) -> None:
    in_use = sa.exists().where(requests.c.thread_id == threads.c.id)
    tx.connection.execute(threads.delete().where(threads.c.due_at.is_(None), ~in_use))
