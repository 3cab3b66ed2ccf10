"""When nobody decides: one reminder, and then the plan's cards expire."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.ledger.action_rows import NEEDS_PERSON, UNDECIDED
from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, Actor
from assistant.ledger.tables import actions, history
from assistant.service import Service

EXPIRY = Actor("expiry", "worker")
OVERDUE = "request.overdue"  # the line of the history that channels turn into a reminder
# A reminder that is late, because no worker ran, leaves this long to act on it.
LAST_CHANCE = timedelta(days=1)


@dataclass(frozen=True)
class _Plan:
    """Its cards share one clock, because the expiry of one would revise the others."""

    request_id: str
    since: datetime  # when the latest of them came to need the person
    active_at: datetime  # when anything last happened to one of its actions
    reminded_at: datetime | None  # None if no reminder has been sent since `since`
    can_expire: bool


def remind_and_expire(service: Service) -> None:
    with service.ledger.read() as tx:
        due = [
            plan.request_id
            for plan in _plans(tx, _old_enough(service, tx.now))
            if _needs_reminder(service, plan, tx.now) or _has_run_out(service, plan, tx.now)
        ]
    for request_id in due:
        with service.write() as tx:
            # The person or another worker may have come first.
            for plan in _plans(tx, actions.c.request_id == request_id):
                if _needs_reminder(service, plan, tx.now):
                    tx.history.append(request_id, None, OVERDUE, EXPIRY)
                elif _has_run_out(service, plan, tx.now):
                    _expire(tx, plan)


def _old_enough(service: Service, now: datetime) -> sa.ColumnElement[bool]:
    """Spares reading the plans for which it is plainly too early, or too late to remind."""
    reasons: list[sa.ColumnElement[bool]] = []
    if service.remind_after:
        reminded = sa.exists().where(
            history.c.request_id == actions.c.request_id,
            history.c.event == OVERDUE,
            history.c.at > actions.c.updated_at,
        )
        reasons.append((actions.c.updated_at <= now - service.remind_after) & ~reminded)
    if service.expire_after:
        pending = actions.c.status == ActionStatus.PENDING
        reasons.append(pending & (actions.c.updated_at <= now - service.expire_after))
    old = sa.select(actions.c.request_id).where(NEEDS_PERSON, sa.or_(sa.false(), *reasons))
    return actions.c.request_id.in_(old.correlate(None))


def _needs_reminder(service: Service, plan: _Plan, now: datetime) -> bool:
    after = service.remind_after
    return bool(after and not plan.reminded_at and plan.since + after <= now)


def _has_run_out(service: Service, plan: _Plan, now: datetime) -> bool:
    if not (service.expire_after and plan.can_expire):
        return False
    end = plan.active_at + service.expire_after
    if service.remind_after and plan.reminded_at:
        chance = min(LAST_CHANCE, service.expire_after - service.remind_after)
        end = max(end, plan.reminded_at + chance)
    return end <= now


def _expire(tx: Transaction, plan: _Plan) -> None:
    message = "Nobody decided in time. Ask again if it is still wanted."
    for card in tx.actions.of_requests(plan.request_id):
        if card.status is ActionStatus.PENDING:
            # The expiry of a sibling just before may have raised its revision, so it is read anew.
            tx.actions.move(tx.actions.get(card.id), ActionStatus.EXPIRED, EXPIRY, message=message)


def _plans(tx: Transaction, among: sa.ColumnElement[bool]) -> list[_Plan]:
    """Grouped here: asked to do it, a database may walk every past action in request order."""
    reminded = sa.select(sa.func.max(history.c.at)).where(
        history.c.request_id == actions.c.request_id, history.c.event == OVERDUE
    )
    other = actions.alias("other")
    active = sa.select(sa.func.max(other.c.updated_at)).where(
        other.c.request_id == actions.c.request_id
    )
    times = (actions.c.updated_at, active.scalar_subquery(), reminded.scalar_subquery())
    query = sa.select(actions.c.request_id, actions.c.status, *times)
    # Adding "" keeps SQLite from using the index on status, which would walk every waiting card.
    undecided = (actions.c.status + "").in_(UNDECIDED)
    query = query.where(undecided | actions.c.setback_at.is_not(None), among)
    rows = sorted(tx.connection.execute(query), key=lambda row: row.updated_at)
    pending = {row.request_id for row in rows if row.status == ActionStatus.PENDING}
    latest = {request_id: times for request_id, _, *times in rows}
    return [
        _Plan(
            request_id, since, active_at, at if at and at > since else None, request_id in pending
        )
        for request_id, (since, active_at, at) in latest.items()
    ]
