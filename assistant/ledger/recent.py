"""What has been approved lately, and what someone has dealt with lately."""

from datetime import datetime

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.history import APPROVED, SUBMITTED
from assistant.ledger.records import Action, ActionStatus
from assistant.ledger.tables import actions, history, requests

_S = ActionStatus
_LET_GO = (_S.APPROVED, _S.RUNNING, _S.UNKNOWN, _S.DONE, _S.PARTIAL, _S.ABANDONED)


def approved(tx: Transaction, limit: int, origin: str | None) -> list[Action]:
    """Of one origin's requests, or of all, the latest first. Those that failed are left out."""
    query = sa.select(actions.c.id).where(actions.c.status.in_(_LET_GO))
    if origin is not None:
        asked = sa.select(requests.c.id).where(requests.c.origin == origin)
        query = query.where(actions.c.request_id.in_(asked))
    latest = query.order_by(actions.c.updated_at.desc(), actions.c.seq.desc()).limit(limit)
    return [tx.actions.get(each) for each in tx.connection.scalars(latest).all()]


def dealt_with(tx: Transaction, limit: int, name: str, until: datetime) -> list[str]:
    """The ids of the requests that this person has made or decided a card of, the latest first."""
    query = sa.select(history.c.request_id).where(
        history.c.actor == name,
        history.c.event.in_((SUBMITTED, APPROVED, f"action.{_S.REJECTED}")),
        history.c.at <= until,
    )
    return list(
        dict.fromkeys(tx.connection.scalars(query.order_by(history.c.seq.desc()).limit(limit)))
    )
