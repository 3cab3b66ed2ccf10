"""The statements on the table of actions, and making an action of a row."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from assistant.ledger.journal import Journal, Receipt
from assistant.ledger.records import Action, ActionStatus, Caution, Effect, Reason, Role
from assistant.ledger.tables import Moment, actions, calls, leases

CHORES_PREFIX = "chores:"  # with an action's id, it names the lease on that action's chores

_later, _event = actions.alias("later"), actions.alias("event")
SELECT = sa.select(actions, _later.c.id.label("followed_by")).outerjoin_from(
    actions, _later, _later.c.follows == actions.c.id
)
_IN_ORDER = SELECT.order_by(actions.c.seq)
_THE_ONE = actions.c.id == sa.bindparam("action")
_NOW = sa.bindparam("now", type_=Moment())

# The second part is a comparison, since SQLite would answer IS NOT NULL by reading every row.
NEEDS_PERSON = actions.c.status.in_([each for each in ActionStatus if each.awaits_decision]) | (
    actions.c.setback_at > datetime.fromtimestamp(0, UTC)
)

GET = SELECT.where(_THE_ONE)
OF_REQUESTS = _IN_ORDER.where(actions.c.request_id.in_(sa.bindparam("ids")))
HAVING = _IN_ORDER.where(actions.c.status.in_(sa.bindparam("statuses")))
BY_CALL = (
    _IN_ORDER.add_columns(calls.c.key)
    .join(calls, calls.c.action_id == actions.c.id)
    .where(calls.c.request_id == sa.bindparam("request"))
)

ADD = actions.insert()
LINK = calls.insert()
UPDATE = actions.update().where(_THE_ONE)
UPDATE_AS_READ = actions.update().where(
    _THE_ONE,
    actions.c.status == sa.bindparam("read_status"),
    actions.c.revision == sa.bindparam("read_revision"),
)
RELEASE = actions.update().where(actions.c.id.in_(sa.bindparam("ids")), actions.c.due_at < _NOW)

_UNDER_WAY = [ActionStatus.APPROVED, ActionStatus.RUNNING]
_UNTOUCHED = sa.cast(actions.c.journal, sa.Text) == "{}"
# As an expression, or SQLite may go by the status and walk all that are under way.
_event_status = _event.c.status + ""
# This only spares reading them. `Action.waits_for` is the rule, and judges those with a journal.
_PLAINLY_WAITS = sa.and_(
    actions.c.role == Role.FOLLOWER,
    actions.c.status == ActionStatus.APPROVED,
    _UNTOUCHED,
    sa.exists().where(
        _event.c.request_id == actions.c.request_id,
        _event.c.role == Role.EVENT,
        sa.or_(
            _event_status.in_([*_UNDER_WAY, ActionStatus.UNKNOWN]),
            (_event_status == ActionStatus.PENDING) & _event.c.follows.is_not(None),
            (_event_status == ActionStatus.PARTIAL)
            & _event.c.setback_at.is_not(None)
            & _event.c.reason.is_distinct_from(Reason.CHORE_FAILED),
        ),
    ),
)
PARTLY_TAKEN = SELECT.where(actions.c.status.in_(_UNDER_WAY), ~_UNTOUCHED)
DUE = SELECT.where(actions.c.status.in_(_UNDER_WAY), actions.c.due_at <= _NOW, ~_PLAINLY_WAITS)
_NEXT = DUE.order_by(actions.c.status != ActionStatus.RUNNING, _UNTOUCHED, actions.c.seq)
_LIMIT = sa.bindparam("limit", type_=sa.Integer)


def _is_free(lease: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(leases.c.name == lease, leases.c.expires_at > _NOW)


NEXT_EVENT = _NEXT.where(actions.c.role == Role.EVENT).limit(1)
NEXT_OTHERS = _NEXT.where(actions.c.role != Role.EVENT, _is_free(actions.c.id)).limit(_LIMIT)
NEXT_CHORES = (
    SELECT.where(actions.c.chores_due_at <= _NOW, _is_free(CHORES_PREFIX + actions.c.id))
    .order_by(actions.c.chores_due_at)
    .limit(_LIMIT)
)


def action(row: sa.Row[Any]) -> Action:
    warnings = tuple(Caution(**warning) for warning in row.effect["warnings"])
    effect = Effect(**row.effect | {"warnings": warnings})
    return Action(
        seq=row.seq,
        id=row.id,
        request_id=row.request_id,
        thread_id=row.thread_id,
        follows=row.follows,
        followed_by=row.followed_by,
        tool=row.tool,
        role=Role(row.role),
        status=ActionStatus(row.status),
        revision=row.revision,
        proposed_args=row.proposed_args,
        effect=effect,
        message=row.message,
        receipt=row.receipt and Receipt(row.receipt["summary"], tuple(row.receipt["steps"])),
        attempts=row.attempts,
        journal=Journal.read(row.journal),
        reason=row.reason and Reason(row.reason),
        chores_due_at=row.chores_due_at,
        due_at=row.due_at,
        send_at=row.send_at,
        setback_at=row.setback_at,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
