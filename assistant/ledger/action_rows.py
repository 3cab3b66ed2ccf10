"""Reading actions."""

import json
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.ledger.journal import Journal, Receipt
from assistant.ledger.records import (
    OWNERS,
    Action,
    ActionStatus,
    Caution,
    Clash,
    Effect,
    Page,
    Reason,
    Reversal,
    Role,
)
from assistant.ledger.store import Store
from assistant.ledger.tables import Moment, actions, calls, is_set, leases, requests

CHORES_PREFIX = "chores:"  # with an action's id, it names the lease on that action's chores

_later, _event = actions.alias("later"), actions.alias("event")
_SELECT = sa.select(actions, _later.c.id.label("followed_by")).outerjoin_from(
    actions, _later, _later.c.follows == actions.c.id
)
_IN_ORDER = _SELECT.order_by(actions.c.seq)
_NOW = sa.bindparam("now", type_=Moment())

UNDECIDED = [each for each in ActionStatus if each.awaits_decision]
NEEDS_PERSON = actions.c.status.in_(UNDECIDED) | is_set(actions.c.setback_at)

_GET = _SELECT.where(actions.c.id == sa.bindparam("action"))
_OF_REQUESTS = _IN_ORDER.where(actions.c.request_id.in_(sa.bindparam("ids")))
_REVERSING = _IN_ORDER.where(actions.c.reverses == sa.bindparam("action"))
_HAVING = _IN_ORDER.where(actions.c.status.in_(sa.bindparam("statuses")))
_BY_CALL = (
    _IN_ORDER.add_columns(calls.c.key)
    .join(calls, calls.c.action_id == actions.c.id)
    .where(calls.c.request_id == sa.bindparam("request"))
)

_UNDER_WAY = [ActionStatus.APPROVED, ActionStatus.RUNNING]
_UNTOUCHED = sa.cast(actions.c.journal, sa.Text) == "{}"
# As an expression, or SQLite may go by the status and walk all that are under way.
_event_status = _event.c.status + ""
# This only spares reading them. `Action.awaited` is the rule, and judges those with a journal.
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
_PARTLY_TAKEN = _SELECT.where(actions.c.status.in_(_UNDER_WAY), ~_UNTOUCHED)
_DUE = _SELECT.where(actions.c.status.in_(_UNDER_WAY), actions.c.due_at <= _NOW, ~_PLAINLY_WAITS)
_NEXT = _DUE.order_by(actions.c.status != ActionStatus.RUNNING, _UNTOUCHED, actions.c.seq)
_LIMIT = sa.bindparam("limit", type_=sa.Integer)


def _needs_first(account: str) -> sa.ColumnElement[bool]:
    """By the text, as in `open_with_term`."""
    text = sa.cast(actions.c.effect, sa.Text)
    return text.contains(f'"accounts": {{{json.dumps(account)}:', autoescape=True)


def _by_account(query: sa.Select[Any], further: Collection[str]) -> list[sa.Select[Any]]:
    """One query for each of the further accounts, and one for all other actions."""
    own = [_needs_first(account) for account in further]
    return [query.where(it) for it in (~sa.or_(*own), *own)] if own else [query]


def _is_free(lease: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(leases.c.name == lease, leases.c.expires_at > _NOW)


_NEXT_EVENTS = _NEXT.where(actions.c.role == Role.EVENT)
_NEXT_OTHERS = _NEXT.where(actions.c.role != Role.EVENT, _is_free(actions.c.id)).limit(_LIMIT)
_NEXT_CHORES = (
    _SELECT.where(actions.c.chores_due_at <= _NOW, _is_free(CHORES_PREFIX + actions.c.id))
    .order_by(actions.c.chores_due_at)
    .limit(_LIMIT)
)
# Without the subquery, SQLite walks all actions in order to spare itself the sorting.
_IS_WAITING = actions.c.seq.in_(sa.select(actions.c.seq).where(NEEDS_PERSON).correlate(None))


class ActionRows(Store):
    def by_call(self, request_id: str) -> dict[str, Action]:
        rows = self.connection.execute(_BY_CALL, {"request": request_id})
        return {row.key: _action(row) for row in rows}

    def get(self, action_id: str) -> Action:
        if found := self.find(action_id):
            return found
        raise NotFound(f"There is no action {action_id!r}. Check the id.")

    def find(self, action_id: str) -> Action | None:
        return next(iter(self._all(_GET, action=action_id)), None)

    def reversing(self, action_id: str) -> list[Action]:
        """Every card that was to take this action back, oldest first."""
        return self._all(_REVERSING, action=action_id)

    def of_requests(self, *request_ids: str) -> list[Action]:
        return self._all(_OF_REQUESTS, ids=list(request_ids))

    def having(self, *statuses: ActionStatus) -> list[Action]:
        return self._all(_HAVING, statuses=list(statuses))

    def events_having(self, *statuses: ActionStatus) -> list[Action]:
        return self._all(_HAVING.where(actions.c.role == Role.EVENT), statuses=list(statuses))

    def open_with_term(self, name: str) -> list[Action]:
        """Those that have not ended, and whose terms hold an object of that name with an id."""
        # By the text, since PostgreSQL refuses to look into JSON that holds an escaped NUL.
        likely = sa.cast(actions.c.effect, sa.Text).contains(f'"{name}": {{"id":')
        statuses = [each for each in ActionStatus if not each.ended]
        found = self._all(_HAVING.where(likely), statuses=statuses)
        return [each for each in found if each.effect.terms.get(name)]

    def open_with_accounts(self) -> list[Action]:
        """Those that have not ended, and were made while there were several accounts."""
        likely = sa.cast(actions.c.effect, sa.Text).contains('"accounts": {"')
        statuses = [each for each in ActionStatus if not each.ended]
        return self._all(_HAVING.where(likely), statuses=statuses)

    def partly_taken(self) -> list[Action]:
        """The approved and the running actions that have something in their journals."""
        return self._all(_PARTLY_TAKEN)

    def due(self) -> list[Action]:
        """Approved actions whose turn has come, and running ones, whose worker may be gone."""
        return self._not_waiting(self._all(_DUE, now=self.now))

    def next_due(self, limit: int, further: Collection[str] = ()) -> list[Action]:
        """One event, as they go in turn, and `limit` others. Interrupted writes go first.

        Each of the `further` accounts has a limit and an event of its own, so that no backlog hides
        the rest. The event that has been tried least comes first, or an account that hangs at every
        try would keep the turn.
        """
        events = [it for each in _by_account(_NEXT_EVENTS, further) for it in self._first(each)]
        events.sort(key=lambda it: (it.status is not ActionStatus.RUNNING, it.attempts, it.seq))
        return events + self._not_waiting(self._next(_NEXT_OTHERS, limit, further))

    def next_chores(self, limit: int, further: Collection[str] = ()) -> list[Action]:
        return self._next(_NEXT_CHORES, limit, further)

    def waiting(self, cursor: int | None, limit: int) -> Page[Action]:
        """Those that need the person."""
        return self._page(_SELECT.where(_IS_WAITING), _action, cursor, limit)

    def all_waiting(self) -> list[Action]:
        """The same in one list, newest first."""
        return self._all(_SELECT.where(_IS_WAITING).order_by(actions.c.seq.desc()))

    def count_waiting(self) -> int:
        query = sa.select(sa.func.count()).where(NEEDS_PERSON)
        return self.connection.execute(query).scalar_one()

    def tally(self) -> dict[tuple[str, ActionStatus], int]:
        """The number of actions, by tool and status."""
        groups = (actions.c.tool, actions.c.status)
        rows = self.connection.execute(sa.select(*groups, sa.func.count()).group_by(*groups))
        return {(tool, ActionStatus(status)): count for tool, status, count in rows}

    def page(
        self,
        statuses: Collection[ActionStatus],
        cursor: int | None,
        limit: int,
        origin: str | None = None,
    ) -> Page[Action]:
        query = _SELECT
        if origin is not None:
            asked = sa.select(requests.c.id).where(requests.c.origin == origin)
            query = query.where(actions.c.request_id.in_(asked))
        if statuses:
            query = query.where(actions.c.status.in_(statuses))
        return self._page(query, _action, cursor, limit)

    def _all(self, query: sa.Executable, **values: Any) -> list[Action]:
        return [_action(row) for row in self.connection.execute(query, values)]

    def _next(self, query: sa.Select[Any], limit: int, further: Collection[str]) -> list[Action]:
        queries = _by_account(query, further)
        return [it for each in queries for it in self._all(each, now=self.now, limit=limit)]

    def _first(self, events: sa.Select[Any]) -> list[Action]:
        first = self._all(events.limit(1), now=self.now)
        if first and first[0].effect.relies_on:
            return self._not_waiting(self._all(events, now=self.now))[:1]
        return first

    def _not_waiting(self, due: list[Action]) -> list[Action]:
        return [
            each
            for each in due
            if not (each.journal or each.effect.relies_on)
            or not each.awaited(self.of_requests(each.request_id))
        ]


def _action(row: sa.Row[Any]) -> Action:
    warnings = tuple(Caution(**warning) for warning in row.effect["warnings"])
    clashes = tuple(Clash(**clash) for clash in row.effect.get("clashes", ()))
    read = tuple(row.effect.get("read", ()))
    sources = tuple(row.effect.get("sources", [OWNERS]))  # an older card does not tell
    tuples = {"warnings": warnings, "clashes": clashes, "read": read, "sources": sources}
    effect = Effect(**row.effect | tuples)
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
        reverses=row.reverses,
        reversed_by=row.reversed_by,
        reversal=row.reversal and Reversal(row.reversal),
        aside=row.aside,
        editor=row.editor,
    )
