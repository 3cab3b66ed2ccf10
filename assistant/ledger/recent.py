"""The actions that were approved, the latest first."""

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus
from assistant.ledger.tables import actions, requests

_S = ActionStatus
_LET_GO = (_S.APPROVED, _S.RUNNING, _S.UNKNOWN, _S.DONE, _S.PARTIAL, _S.ABANDONED)


def approved(tx: Transaction, limit: int, origin: str | None) -> list[Action]:
    """Of one origin's requests, or of all. Those that failed are left out."""
    query = sa.select(actions.c.id).where(actions.c.status.in_(_LET_GO))
    if origin is not None:
        asked = sa.select(requests.c.id).where(requests.c.origin == origin)
        query = query.where(actions.c.request_id.in_(asked))
    latest = query.order_by(actions.c.updated_at.desc(), actions.c.seq.desc()).limit(limit)
    return [tx.actions.get(each) for each in tx.connection.scalars(latest).all()]
