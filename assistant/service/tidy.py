"""Forgetting what is old. Nothing else ever removes a line of the history."""

import logging
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.ledger import action_rows, bulletins, summaries
from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import model_calls
from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.ledger.tables import actions, calls, history, requests, threads
from assistant.service import Service, uploads

log = logging.getLogger(__name__)

# Few enough that a decision never waits long for its turn to write.
REQUESTS_AT_ONCE = 100


def tidy(service: Service) -> None:
    with service.write() as tx:
        tx.leases.forget_dead_workers(tx.now - timedelta(days=30))
        _delete_empty_threads(tx)
        if service.retention:
            bulletins.dismiss(tx, bulletins.bulletins.c.posted_at < tx.now - service.retention)
            for feature in service.features:
                feature.tidy(tx, tx.now - service.retention)
    while service.retention:
        with service.write() as tx:
            deleted = _delete_requests(tx, tx.now - service.retention, REQUESTS_AT_ONCE)
            summaries.forget(tx, deleted)  # they retell what was deleted
        if not deleted:
            break
        log.info("history.pruned", extra={"requests": len(deleted)})
    uploads.tidy(service)


def _delete_requests(tx: Transaction, quiet_since: datetime, limit: int) -> list[str]:
    """Delete requests that have ended and have had no event since. Returns the thread of each."""
    open_action = sa.exists().where(
        actions.c.request_id == requests.c.id,
        actions.c.status.in_([status for status in ActionStatus if not status.ended])
        | action_rows.NEEDS_PERSON,
    )
    later_event = sa.exists().where(
        history.c.request_id == requests.c.id, history.c.at >= quiet_since
    )
    found = tx.connection.execute(
        sa.select(requests.c.id, requests.c.thread_id)
        .where(
            requests.c.status.in_([status for status in RequestStatus if status.ended]),
            requests.c.created_at < quiet_since,
            requests.c.setback_at.is_(None),  # or the queue still holds it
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


def _delete_empty_threads(tx: Transaction) -> None:
    in_use = sa.exists().where(requests.c.thread_id == threads.c.id)
    tx.connection.execute(threads.delete().where(threads.c.due_at.is_(None), ~in_use))
