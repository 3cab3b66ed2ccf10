"""Actions. `move` is the only way in which one changes its status."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from assistant.errors import Conflict, NotFound
from assistant.ledger import siblings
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
    Role,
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
        role: Role = Role.FOLLOWER,
    ) -> Action:
        action_id = new_id("act")
        self.connection.execute(
            actions.insert().values(
                id=action_id,
                request_id=request.id,
                thread_id=request.thread_id,
                follows=follows and follows.id,
                tool=tool,
                role=role,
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
        send_at: datetime | None = None,
        committed: bool = False,
        together: Collection[str] = (),
    ) -> Action:
        """Change the status of the action exactly as it was read, or raise Conflict.

        Siblings that the move puts in doubt go back to the person, except for those whose ids are
        in `together`, which are being decided with it.
        """
        moved = self._move(action, status, by, effect, message, receipt, wait, send_at, committed)
        plan = [each for each in self.of_requests(action.request_id) if each.id not in together]
        for sibling, warned in siblings.sent_back(action, moved, by, plan):
            self._move(sibling, ActionStatus.PENDING, ASSISTANT, warned)
        if released := [e.id for e in plan if e.waits_for(action) and not e.waits_for(moved)]:
            self._release(released)
        put_off = (action.status, status) == (ActionStatus.RUNNING, ActionStatus.APPROVED)
        if put_off and not moved.begun and (unseen := siblings.missed(action, plan)):
            return self.move(moved, ActionStatus.PENDING, ASSISTANT, effect=unseen)
        return moved

    def _move(
        self,
        action: Action,
        status: ActionStatus,
        by: Actor,
        effect: Effect | None,
        message: str | None = None,
        receipt: Receipt | None = None,
        wait: timedelta = timedelta(),
        send_at: datetime | None = None,
        committed: bool = False,
    ) -> Action:
        if status not in MOVES.get(action.status, ()):
            raise Conflict(f"This action is {action.status}, so it cannot become {status}.")
        effect = effect or action.effect
        changes = _changes(action.effect, effect)
        # A decision names a revision, so whatever calls for a fresh look must raise it.
        revised = status.needs_person or bool(changes)
        attempts = action.attempts + (status is ActionStatus.RUNNING)
        due_at = max(self.now + wait, send_at or self.now)
        approval = (action.status, status) == (ActionStatus.PENDING, ActionStatus.APPROVED)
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
                due_at=due_at,
                send_at=(send_at and due_at) or (None if approval else action.send_at),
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
            send_at=due_at.isoformat() if moved.later else None,
            **(asdict(effect) if effect != action.effect else {}),
        )
        if moved.reportable:
            Threads(self.connection, self.now, self.work).mark(action.thread_id)
        self.work.actions |= status is ActionStatus.APPROVED
        return moved

    def _release(self, action_ids: Collection[str]) -> None:
        """They are due from now on: the wait for an event is no delay of the workers'."""
        held = actions.c.id.in_(action_ids) & (actions.c.due_at < self.now)
        self.connection.execute(actions.update().where(held).values(due_at=self.now))
        self.work.actions = True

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
        """Approved actions whose turn has come, and running ones, whose worker may be gone."""
        under_way = [ActionStatus.APPROVED, ActionStatus.RUNNING]
        found = self._all(actions.c.status.in_(under_way), actions.c.due_at <= self.now)
        if not found:
            return []
        events: dict[str, list[Action]] = {}
        unsettled = actions.c.status.in_([*under_way, ActionStatus.UNKNOWN])
        for event in self._all(unsettled, actions.c.role == Role.EVENT):
            events.setdefault(event.request_id, []).append(event)
        return [e for e in found if not any(map(e.waits_for, events.get(e.request_id, ())))]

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
        name: {"from": before.args.get(name), "to": after.args.get(name)}
        for name in {**after.args, **before.args}
        if after.args.get(name) != before.args.get(name)
    } or None


def _outcome(
    status: str, summary: str, details: list[str], reached: list[str], dated: str
) -> Outcome:
    return Outcome(ActionStatus(status), summary, tuple(details), tuple(reached), dated)


def _action(row: sa.Row[Any]) -> Action:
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
        due_at=row.due_at,
        send_at=row.send_at,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
