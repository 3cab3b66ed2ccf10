"""`move`, the only way in which an action changes its status, and all that follows from one."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime, timedelta
from enum import Enum
from typing import Any

import sqlalchemy as sa

from assistant.errors import Conflict
from assistant.ledger import reversals, siblings
from assistant.ledger.action_rows import ActionRows
from assistant.ledger.history import History
from assistant.ledger.journal import Journal, Receipt, StepState
from assistant.ledger.records import (
    ASSISTANT,
    MOVES,
    Action,
    ActionStatus,
    Actor,
    Effect,
    Reason,
)
from assistant.ledger.store import Change
from assistant.ledger.tables import Moment, actions
from assistant.ledger.threads import Threads

# How long the news of an action may wait for that of a sibling which is being carried out.
SIBLING_WAIT = timedelta(seconds=3)
STUCK_AFTER_TRIES = 2  # in a row; one alone is too often a blip to call the person for
_NO_EDITORS = ("worker", "restore")  # their moves from pending to pending only warn

_UPDATE = actions.update().where(actions.c.id == sa.bindparam("action"))
_UPDATE_AS_READ = _UPDATE.where(
    actions.c.status == sa.bindparam("read_status"),
    actions.c.revision == sa.bindparam("read_revision"),
)
_RELEASE = actions.update().where(
    actions.c.id.in_(sa.bindparam("ids")), actions.c.due_at < sa.bindparam("now", type_=Moment())
)


class Keep(Enum):
    KEEP = "keep"


KEEP = Keep.KEEP  # leaves the time on the card as it is, where None takes it off


class ActionMoves(ActionRows):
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
        send_at: datetime | Keep | None = KEEP,
        reason: Reason | None = None,
        together: Collection[str] = (),
    ) -> Action:
        """Change the status of the action exactly as it was read, or raise Conflict.

        Siblings that the move puts in doubt go back to the person, except for those whose ids are
        in `together`, which are being decided with it.
        """
        moved = self._move(action, status, by, effect, message, receipt, wait, send_at, reason)
        plan = self._tell_siblings(action, moved, by, together)
        put_off = (action.status, status) == (ActionStatus.RUNNING, ActionStatus.APPROVED)
        if put_off and not moved.begun and (unseen := siblings.missed(action, plan)):
            return self.move(moved, ActionStatus.PENDING, ASSISTANT, effect=unseen)
        return moved

    def is_heard(self, action: Action, by: Actor) -> bool:
        """Whether this actor's words may reach the agents of the action's request.

        Agents have the rights of whoever asked, and tell that person what they have heard. So no
        words pass between a delegate and anyone else.
        """
        asker = History(self.connection, self.now, self.work).asker(action.request_id) or by
        with_delegate = by.is_delegate or (by.is_owner and asker.is_delegate)
        return not with_delegate or by.name == asker.name

    def _tell_siblings(
        self, before: Action, after: Action, by: Actor, together: Collection[str] = ()
    ) -> list[Action]:
        """Returns the plan as it was before they were told."""
        plan = [each for each in self.of_requests(after.request_id) if each.id not in together]
        for sibling, warned in siblings.sent_back(before, after, by, plan):
            self._move(sibling, ActionStatus.PENDING, ASSISTANT, warned)
        others = [each for each in plan if each.id != after.id]
        held = [each for each in others if each.awaited([*others, before])]
        if released := [each.id for each in held if not each.awaited([*others, after])]:
            # They are due from now on: the wait for an event is no delay of the workers'.
            self._run(_RELEASE, ids=released, now=self.now, due_at=self.now)
            self.work.actions = True
        return plan

    def _move(
        self,
        action: Action,
        status: ActionStatus,
        by: Actor,
        effect: Effect | None,
        message: str | None = None,
        receipt: Receipt | None = None,
        wait: timedelta = timedelta(),
        send_at: datetime | Keep | None = KEEP,
        reason: Reason | None = None,
    ) -> Action:
        self.work.check(Change(by, f"action.{status}", action.request_id, action.id, action.status))
        if status not in MOVES.get(action.status, ()):
            raise Conflict(f"This action is {action.status}, so it cannot become {status}.")
        effect, reopened = effect or action.effect, {}
        sent_again = (action.status, status) == (ActionStatus.UNKNOWN, ActionStatus.APPROVED)
        if status is ActionStatus.PENDING or sent_again:
            # A late receipt can add to the journal without a new revision, so it is read anew.
            effect, journal = _never_falsely_undone(self.get(action.id), status, effect)
            reopened = {"journal": journal.stored()}
        if status is ActionStatus.UNKNOWN and action.reason is Reason.STOPPED:
            reason = action.reason  # or learning that a step worked would set the next ones going
        changes = changed_args(action.effect, effect)
        send_at = action.send_at if send_at is KEEP else send_at
        # A decision names a revision, so whatever calls for a fresh look must raise it.
        revised = status.awaits_decision or bool(changes)
        attempts = action.attempts + (status is ActionStatus.RUNNING)
        due_at = max(self.now + wait, send_at or self.now)
        if status is ActionStatus.APPROVED and send_at and send_at > self.now:
            send_at = due_at  # a time within the delay for undoing is put off to its end
        aside = status is ActionStatus.REJECTED and not self.is_heard(action, by)
        changed = self._run(
            _UPDATE_AS_READ,
            action=action.id,
            read_status=action.status,
            read_revision=action.revision,
            status=status,
            revision=action.revision + revised,
            effect=asdict(effect),
            message=None if aside else message,
            aside=message if aside else None,
            editor=by.name if changes and by.is_delegate else action.editor,
            receipt=receipt and asdict(receipt),
            attempts=0 if status.awaits_decision else attempts,
            reason=reason,
            due_at=due_at,
            send_at=send_at,
            setback_at=self._setback_at(action, status),
            updated_at=self.now,
            **reopened,
        )
        if not changed:
            raise Conflict("This action has just changed. Look at it again.", code="stale_revision")
        moved = self.get(action.id)
        if send_at != action.send_at and status is ActionStatus.PENDING:
            times = (each and each.isoformat() for each in (action.send_at, send_at))
            changes = {**(changes or {}), "send_at": dict(zip(("from", "to"), times, strict=True))}
        saved = action.status is status is ActionStatus.PENDING and by.via not in _NO_EDITORS
        self.log(
            moved,
            "edited" if saved else status,
            by,
            changes=changes,
            was=action.status,
            message=message,
            receipt=receipt and asdict(receipt),
            send_at=due_at.isoformat() if moved.later else None,
            **_news(action.effect, effect),
        )
        self._tell_thread(action, moved)
        self._tell_original(moved, by)
        self.work.actions |= status is ActionStatus.APPROVED
        return moved

    def _setback_at(self, action: Action, status: ActionStatus) -> datetime | None:
        """A stuck action stays in the queue while its next try runs, or it would flicker."""
        if status in (ActionStatus.FAILED, ActionStatus.PARTIAL):
            return self.now
        if status is ActionStatus.RUNNING:
            return action.setback_at
        put_off = (action.status, status) == (ActionStatus.RUNNING, ActionStatus.APPROVED)
        stuck = put_off and action.attempts >= STUCK_AFTER_TRIES
        return (action.setback_at or self.now) if stuck else None

    def _tell_thread(self, before: Action, after: Action) -> None:
        """The agents are resumed once for actions that are carried out one upon the other."""
        threads = Threads(self.connection, self.now, self.work)
        if after.reportable:
            soon = before.status is ActionStatus.RUNNING and self._more_to_come(after.request_id)
            threads.make_due(after.thread_id, SIBLING_WAIT if soon else timedelta())
        elif before.status is not ActionStatus.PENDING and after.status is not ActionStatus.RUNNING:
            # It is put off or sent back, so the news of its siblings waits for it no longer.
            threads.hasten(after.thread_id)

    def _more_to_come(self, request_id: str) -> bool:
        plan = self.of_requests(request_id)
        return any(
            each.status is ActionStatus.RUNNING
            or (each.is_due(self.now) and not each.awaited(plan))
            for each in plan
        )

    def _tell_original(self, card: Action, by: Actor) -> None:
        """Keep with an action how far it has been taken back, and tell its history of changes."""
        if not (original := card.reverses and self.find(card.reverses)):
            return
        reversal, card_id = reversals.standing(self.reversing(original.id))
        if (reversal, card_id) == (original.reversal, original.reversed_by):
            return
        after = self.update(original, reversal=reversal, reversed_by=card_id)
        self.log(after, "reversal", by, reversal=reversal, card=card.id)
        if after.taken_back and not original.taken_back:
            after = self.update(after, setback_at=None)  # what it left undone is no longer missed
            self._tell_siblings(original, after, by)

    def update(self, action: Action, **values: Any) -> Action:
        """For anything but the status."""
        self._run(_UPDATE, action=action.id, **values)
        return self.get(action.id)

    def log(self, action: Action, event: str, by: Actor, **detail: Any) -> None:
        History(self.connection, self.now, self.work).append(
            action.request_id, action.id, f"action.{event}", by, revision=action.revision, **detail
        )

    def _run(self, statement: sa.Executable, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        return self.connection.execute(statement, values).rowcount


def _never_falsely_undone(
    action: Action, status: ActionStatus, effect: Effect
) -> tuple[Effect, Journal]:
    """The effect and the journal after a move that allows another try.

    Every way to a status that says "not done" leads through pending or through *Send again*. So
    this one place sees to it that such an action had no effect, or warns that it may have.
    """
    journal, in_doubt = action.journal, bool(action.journal.started)
    if status is ActionStatus.PENDING:  # a fresh approval covers what has failed, too
        journal, in_doubt = journal.without(*journal.having(StepState.FAILED)), action.begun
    if in_doubt and not effect.doubt:
        effect = effect.with_doubt("An earlier try may have worked. Its outcome is not known.")
    return effect, journal.reopened()


def _news(before: Effect, after: Effect) -> dict[str, Any]:
    """For the history. Terms can list thousands of mails, so they are told only if they change."""
    news = asdict(after) if after != before else {}
    if after.terms == before.terms:
        news.pop("terms", None)
    return news


def changed_args(before: Effect, after: Effect) -> dict[str, Any] | None:
    return {
        name: {"from": before.args.get(name), "to": after.args.get(name)}
        for name in {**after.args, **before.args}
        if after.args.get(name) != before.args.get(name)
    } or None
