"""Actions. `move` is the only way in which one changes its status."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from assistant.errors import Conflict, NotFound
from assistant.ledger.history import History
from assistant.ledger.records import (
    ASSISTANT,
    MOVES,
    Action,
    ActionStatus,
    Actor,
    Caution,
    Effect,
    Outcome,
    Page,
    Receipt,
    Request,
    new_id,
)
from assistant.ledger.store import Store
from assistant.ledger.tables import actions, calls
from assistant.ledger.threads import Threads

_later = actions.alias("later")
_SELECT = sa.select(actions, _later.c.id.label("followed_by")).outerjoin_from(
    actions, _later, _later.c.follows == actions.c.id
)


class Actions(Store):
    def add(
        self,
        request: Request,
        tool: str,
        effect: Effect,
        by: Actor = ASSISTANT,
        follows: Action | None = None,
    ) -> Action:
        action_id = new_id("act")
        self.connection.execute(
            actions.insert().values(
                id=action_id,
                request_id=request.id,
                thread_id=request.thread_id,
                follows=follows and follows.id,
                tool=tool,
                status=ActionStatus.PENDING,
                revision=1,
                proposed_args=effect.args,
                effect=asdict(effect),
                attempts=0,
                outcomes={},
                committed=False,
                created_at=self.now,
                updated_at=self.now,
            )
        )
        action = self.get(action_id)
        link = follows and {"follows": follows.id, "changes": _changes(follows.effect, effect)}
        self.log(action, "proposed", by, tool=tool, **asdict(effect), **(link or {}))
        return action

    def move(
        self,
        action: Action,
        status: ActionStatus,
        by: Actor,
        *,
        effect: Effect | None = None,
        message: str | None = None,
        receipt: Receipt | None = None,
        wait: timedelta = timedelta(),
        committed: bool = False,
    ) -> Action:
        """Change the status of the action exactly as it was read, or raise Conflict."""
        if status not in MOVES.get(action.status, ()):
            raise Conflict(f"This action is {action.status}, so it cannot become {status}.")
        effect = effect or action.effect
        changes = _changes(action.effect, effect)
        # A decision names a revision, so whatever calls for a fresh look must raise it.
        revised = status.needs_person or bool(changes)
        attempts = action.attempts + (status is ActionStatus.RUNNING)
        result = self.connection.execute(
            actions.update()
            .where(
                actions.c.id == action.id,
                actions.c.status == action.status,
                actions.c.revision == action.revision,
            )
            .values(
                status=status,
                revision=action.revision + revised,
                effect=asdict(effect),
                message=message,
                receipt=receipt and asdict(receipt),
                attempts=0 if status.needs_person else attempts,
                committed=committed,
                due_at=self.now + wait,
                updated_at=self.now,
            )
        )
        if result.rowcount != 1:
            raise Conflict("This action has just changed. Look at it again.")
        moved = self.get(action.id)
        if status is ActionStatus.PENDING:  # a fresh approval covers whatever has not worked
            moved = self.set_outcomes(moved, {n: o for n, o in moved.outcomes.items() if o.worked})
        self.log(
            moved,
            status,
            by,
            changes=changes,
            message=message,
            receipt=receipt and asdict(receipt),
            **(asdict(effect) if effect != action.effect else {}),
        )
        if status.reportable:
            Threads(self.connection, self.now, self.work).mark(action.thread_id)
        self.work.actions |= status is ActionStatus.APPROVED
        return moved

    def commit(self, action: Action) -> None:
        """Record that the running attempt is about to take a step that cannot be taken back."""
        self._while_running(action, committed=True)

    def set_outcomes(
        self, action: Action, outcomes: Mapping[str, Outcome], **values: Any
    ) -> Action:
        stored = {name: asdict(outcome) for name, outcome in outcomes.items()}
        self.connection.execute(
            actions.update().where(actions.c.id == action.id).values(outcomes=stored, **values)
        )
        return self.get(action.id)

    def take_over(self, action: Action) -> Action:
        """Count another attempt at an action whose worker is gone."""
        self._while_running(action, attempts=action.attempts + 1)
        return self.get(action.id)

    def skip_to_revision(self, action: Action, revision: int) -> Action:
        """Pass over revisions that have been shown to a person with other content."""
        self.connection.execute(
            actions.update()
            .where(actions.c.id == action.id, actions.c.revision < revision)
            .values(revision=revision)
        )
        return self.get(action.id)

    def log(self, action: Action, event: str, by: Actor, **detail: Any) -> None:
        History(self.connection, self.now, self.work).append(
            action.request_id, action.id, f"action.{event}", by, revision=action.revision, **detail
        )

    def link(self, action: Action, call_key: str) -> None:
        self.connection.execute(
            calls.insert().values(request_id=action.request_id, key=call_key, action_id=action.id)
        )

    def by_call(self, request_id: str) -> dict[str, Action]:
        query = (
            _SELECT.add_columns(calls.c.key)
            .join(calls, calls.c.action_id == actions.c.id)
            .where(calls.c.request_id == request_id)
            .order_by(actions.c.seq)
        )
        return {row.key: _action(row) for row in self.connection.execute(query)}

    def get(self, action_id: str) -> Action:
        if found := self._all(actions.c.id == action_id):
            return found[0]
        raise NotFound(f"There is no action {action_id!r}. Check the id.")

    def of_requests(self, *request_ids: str) -> list[Action]:
        return self._all(actions.c.request_id.in_(request_ids))

    def having(self, *statuses: ActionStatus) -> list[Action]:
        return self._all(actions.c.status.in_(statuses))

    def due(self) -> list[Action]:
        """Approved actions whose time has come, and running ones, whose worker may be gone."""
        return self._all(
            actions.c.status.in_([ActionStatus.APPROVED, ActionStatus.RUNNING]),
            actions.c.due_at <= self.now,
        )

    def count(self, statuses: Collection[ActionStatus]) -> int:
        query = sa.select(sa.func.count()).where(actions.c.status.in_(statuses))
        return self.connection.execute(query).scalar_one()

    def tally(self) -> dict[tuple[str, ActionStatus], int]:
        """The number of actions, by tool and status."""
        groups = (actions.c.tool, actions.c.status)
        rows = self.connection.execute(sa.select(*groups, sa.func.count()).group_by(*groups))
        return {(tool, ActionStatus(status)): count for tool, status, count in rows}

    def page(
        self, statuses: Collection[ActionStatus], cursor: int | None, limit: int
    ) -> Page[Action]:
        query = _SELECT
        if statuses:
            query = query.where(actions.c.status.in_(statuses))
        return self._page(query, _action, cursor, limit)

    def _all(self, *conditions: sa.ColumnElement[bool]) -> list[Action]:
        query = _SELECT.where(*conditions).order_by(actions.c.seq)
        return [_action(row) for row in self.connection.execute(query)]

    def _while_running(self, action: Action, **values: Any) -> None:
        result = self.connection.execute(
            actions.update()
            .where(actions.c.id == action.id, actions.c.status == ActionStatus.RUNNING)
            .values(values)
        )
        if result.rowcount != 1:
            raise Conflict("This action is no longer running.")


def _changes(before: Effect, after: Effect) -> dict[str, Any] | None:
    return {
        name: {"from": before.args.get(name), "to": value}
        for name, value in after.args.items()
        if value != before.args.get(name)
    } or None


def _outcome(
    status: str, summary: str, details: list[str], reached: list[str], dated: str
) -> Outcome:
    return Outcome(ActionStatus(status), summary, tuple(details), tuple(reached), dated)


def _action(row: sa.Row[Any]) -> Action:
    warnings = tuple(Caution(**warning) for warning in row.effect["warnings"])
    return Action(
        seq=row.seq,
        id=row.id,
        request_id=row.request_id,
        thread_id=row.thread_id,
        follows=row.follows,
        followed_by=row.followed_by,
        tool=row.tool,
        status=ActionStatus(row.status),
        revision=row.revision,
        proposed_args=row.proposed_args,
        effect=Effect(row.effect["args"], row.effect["terms"], warnings),
        message=row.message,
        receipt=row.receipt and Receipt(row.receipt["summary"], tuple(row.receipt["steps"])),
        attempts=row.attempts,
        outcomes={name: _outcome(**stored) for name, stored in row.outcomes.items()},
        committed=row.committed,
        due_at=row.due_at,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
