"""The owner's requests that failed. Each stays in the queue until it is dealt with.

A feature tells of its own failures, and so does the program behind a token.
"""

import sqlalchemy as sa

from assistant.access.tokens import OWNER_NAME
from assistant.errors import Conflict
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Actor, Request, RequestStatus
from assistant.ledger.tables import is_set, requests
from assistant.service import Service
from assistant.service.delegates import authority

WAITING = sa.select(requests.c.id).where(is_set(requests.c.setback_at))
_COUNT = WAITING.with_only_columns(sa.func.count())


def fail(tx: Transaction, request_id: str, error: str) -> None:
    tx.requests.end(request_id, RequestStatus.FAILED, ASSISTANT, error=error)
    is_last = tx.requests.is_last(tx.requests.get(request_id))
    if is_last and tx.requests.origin(request_id) == OWNER_NAME:
        tx.requests.update(request_id, setback_at=tx.now)


def waiting(tx: Transaction, limit: int) -> list[Request]:
    """The newest, newest first."""
    newest = tx.connection.scalars(WAITING.order_by(requests.c.setback_at.desc()).limit(limit))
    return tx.requests.named(newest.all())[::-1]


def count(tx: Transaction) -> int:
    return tx.connection.execute(_COUNT).scalar_one()


def dismiss(service: Service, request_id: str, by: Actor) -> None:
    """It can still be retried. Its actions stay as they are."""
    with service.write() as tx:
        if not authority.request(service, tx, request_id, by).needs_person:
            raise Conflict("This request is no longer in the queue, so nothing was changed.")
        tx.requests.update(request_id, setback_at=None)
        tx.history.append(request_id, None, "request.dismissed", by)
