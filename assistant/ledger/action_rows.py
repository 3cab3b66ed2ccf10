"""The statements on the table of actions, and making an action of a row."""

import sqlalchemy as sa

from assistant.ledger.records import Action, ActionStatus, Caution, Effect, Outcome, Receipt, Role
from assistant.ledger.statement import Row, Statement
from assistant.ledger.tables import Moment, actions, calls, leases

_later, _event = actions.alias("later"), actions.alias("event")
SELECT = sa.select(actions, _later.c.id.label("followed_by")).outerjoin_from(
    actions, _later, _later.c.follows == actions.c.id
)
_IN_ORDER = SELECT.order_by(actions.c.seq)
_THE_ONE = actions.c.id == sa.bindparam("action")
_NOW = sa.bindparam("now", type_=Moment())

GET = Statement(SELECT.where(_THE_ONE))
OF_REQUESTS = Statement(_IN_ORDER.where(actions.c.request_id.in_(sa.bindparam("ids"))))
HAVING = Statement(_IN_ORDER.where(actions.c.status.in_(sa.bindparam("statuses"))))
BY_CALL = Statement(
    _IN_ORDER.add_columns(calls.c.key)
    .join(calls, calls.c.action_id == actions.c.id)
    .where(calls.c.request_id == sa.bindparam("request"))
)

ADD = Statement(actions.insert())
LINK = Statement(calls.insert())
UPDATE = Statement(actions.update().where(_THE_ONE))
UPDATE_RUNNING = Statement(
    actions.update().where(_THE_ONE, actions.c.status == ActionStatus.RUNNING)
)
UPDATE_AS_READ = Statement(
    actions.update().where(
        _THE_ONE,
        actions.c.status == sa.bindparam("read_status"),
        actions.c.revision == sa.bindparam("read_revision"),
    )
)
RELEASE = Statement(
    actions.update().where(actions.c.id.in_(sa.bindparam("ids")), actions.c.due_at < _NOW)
)

_UNDER_WAY = [ActionStatus.APPROVED, ActionStatus.RUNNING]
# Only spares reading them. `Action.waits_for` is the rule, and judges those that have outcomes.
_PLAINLY_WAITS = sa.and_(
    actions.c.role == Role.FOLLOWER,
    actions.c.status == ActionStatus.APPROVED,
    ~actions.c.committed,
    sa.cast(actions.c.outcomes, sa.Text) == "{}",
    sa.exists().where(
        _event.c.request_id == actions.c.request_id,
        _event.c.role == Role.EVENT,
        # As an expression, or SQLite may go by the status and walk all that are under way.
        (_event.c.status + "").in_([*_UNDER_WAY, ActionStatus.UNKNOWN]),
    ),
)
_DUE = SELECT.where(actions.c.status.in_(_UNDER_WAY), actions.c.due_at <= _NOW, ~_PLAINLY_WAITS)
_NEXT = _DUE.order_by(actions.c.committed.desc(), actions.c.seq)
_TAKEN = sa.exists().where(leases.c.name == actions.c.id, leases.c.expires_at > _NOW)

DUE = Statement(_DUE)
NEXT_EVENT = Statement(_NEXT.where(actions.c.role == Role.EVENT).limit(1))
NEXT_OTHERS = Statement(
    _NEXT.where(actions.c.role != Role.EVENT, ~_TAKEN).limit(
        sa.bindparam("limit", type_=sa.Integer)
    )
)


def action(row: Row) -> Action:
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
        outcomes={name: _outcome(**stored) for name, stored in row.outcomes.items()},
        committed=row.committed,
        marked=row.marked,
        due_at=row.due_at,
        send_at=row.send_at,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )


def _outcome(
    status: str, summary: str, details: list[str], reached: list[str], dated: str
) -> Outcome:
    return Outcome(ActionStatus(status), summary, tuple(details), tuple(reached), dated)
