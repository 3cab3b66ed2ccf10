"""An action, and the moves that it may make."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from assistant.ledger.journal import Journal, Receipt
from assistant.ledger.records.effects import Caution, Effect


class ActionStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    RUNNING = "running"
    UNKNOWN = "unknown"
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    ABANDONED = "abandoned"
    REJECTED = "rejected"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"

    @property
    def ended(self) -> bool:
        return self not in (self.PENDING, self.APPROVED, self.RUNNING, self.UNKNOWN)

    @property
    def awaits_decision(self) -> bool:
        return self in (self.PENDING, self.UNKNOWN)


_S = ActionStatus
MOVES: Mapping[ActionStatus, frozenset[ActionStatus]] = {
    _S.PENDING: frozenset(
        {_S.PENDING, _S.APPROVED, _S.REJECTED, _S.ANSWERED, _S.WITHDRAWN, _S.EXPIRED}
    ),
    _S.APPROVED: frozenset(
        {_S.RUNNING, _S.PENDING, _S.WITHDRAWN, _S.PARTIAL, _S.FAILED, _S.UNKNOWN}
    ),
    _S.RUNNING: frozenset({_S.DONE, _S.PARTIAL, _S.FAILED, _S.UNKNOWN, _S.APPROVED, _S.PENDING}),
    _S.UNKNOWN: frozenset({_S.UNKNOWN, _S.DONE, _S.PARTIAL, _S.ABANDONED, _S.APPROVED}),
    _S.PARTIAL: frozenset({_S.DONE}),  # only a chore was missing
}


class Role(StrEnum):
    """An action's part in its plan, which is all the actions of one request."""

    EVENT = "event"  # it writes to the calendar, and goes first
    FOLLOWER = "follower"  # it may rest on the events, as a mail that announces one does
    QUESTION = "question"
    SUGGESTION = "suggestion"  # it is about later requests, so nothing waits for it

    @property
    def in_plan(self) -> bool:
        """Whether it stands or falls with the others."""
        return self in (Role.EVENT, Role.FOLLOWER)


class Reason(StrEnum):
    """Why an action has its status, where that makes a difference to the code."""

    BLOCKED = "blocked"  # a standing rule rejected it, which invites no other try
    STOPPED = "stopped"  # it is running or unknown, and is to take no further step
    DISOWNED = "disowned"  # it is running, and its approval was revoked after a step had started
    CHORE_FAILED = "chore_failed"  # it is partly done, though every step worked


class Reversal(StrEnum):
    """How far a finished action has been taken back."""

    ASKED = "asked"  # a card for that is open
    MAYBE = "maybe"  # the outcome of that card is not known
    PARTLY = "partly"
    DONE = "done"

    @property
    def label(self) -> str:
        return {
            Reversal.ASKED: "To be taken back",
            Reversal.MAYBE: "Perhaps taken back",
            Reversal.PARTLY: "Partly taken back",
            Reversal.DONE: "Taken back",
        }[self]


@dataclass(frozen=True)
class Action:
    seq: int
    id: str
    request_id: str
    thread_id: str
    follows: str | None  # the action of which this one is to do what was not done
    followed_by: str | None
    tool: str
    role: Role
    status: ActionStatus
    revision: int
    proposed_args: Mapping[str, Any]
    effect: Effect
    message: str | None  # the person's answer, or the reason for a rejection or withdrawal
    reason: Reason | None
    receipt: Receipt | None
    attempts: int  # in a row, since a step last worked
    journal: Journal
    chores_due_at: datetime | None
    due_at: datetime | None
    send_at: datetime | None  # the time on its card; it stays until the person changes it
    setback_at: datetime | None  # when it failed, fell short or got stuck, until that is dealt with
    created_at: datetime
    updated_at: datetime
    reverses: str | None = None  # the action that this one takes back; it may have been tidied away
    reversed_by: str | None = None  # the card that takes this one back, and so may that
    reversal: Reversal | None = None
    # A reason for rejecting it that passed between a delegate and anyone else's request, or between
    # the owner and a delegate's. Only the owner reads it, and no model.
    aside: str | None = None
    editor: str | None = None  # the last delegate whose words went into its arguments

    @property
    def edited(self) -> bool:
        return self.effect.args != self.proposed_args

    @property
    def begun(self) -> bool:
        """Whether a part of it has or may have happened, so that it is too late to stop it."""
        return bool(self.journal.started) or self.journal.any_worked

    @property
    def needs_person(self) -> bool:
        """Whether the queue holds it. `action_rows.NEEDS_PERSON` says the same in SQL."""
        return self.status.awaits_decision or self.setback_at is not None

    @property
    def stuck(self) -> bool:
        """Whether it is still being tried, though tries in a row have got it no further."""
        return self.setback_at is not None and not self.status.ended

    @property
    def dismissed(self) -> bool:
        """Whether it failed or fell short, and the person has chosen to leave it so."""
        went_wrong = self.status in (ActionStatus.FAILED, ActionStatus.PARTIAL)
        return went_wrong and not (self.setback_at or self.followed_by)

    @property
    def taken_back(self) -> bool:
        """Wholly or in part."""
        return self.reversal in (Reversal.DONE, Reversal.PARTLY)

    @property
    def holds_plan(self) -> bool:
        """Whether it is an event on which more may yet be done, so that its plan's mail waits."""
        match self.status:
            case _ if self.role is not Role.EVENT:
                return False
            case ActionStatus.PARTIAL:
                return self.needs_person and self.reason is not Reason.CHORE_FAILED
            case ActionStatus.PENDING:
                return self.follows is not None
        return not self.status.ended

    @property
    def later(self) -> bool:
        """Whether it is approved and waits for the time that the person chose."""
        chosen = self.send_at is not None and self.send_at == self.due_at
        return chosen and self.status is ActionStatus.APPROVED

    @property
    def outlasts_its_turn(self) -> bool:
        """Whether it was proposed again, or has a time and the person has worked on it."""
        return bool(self.follows or (self.send_at and self.revision > 1))

    @property
    def reportable(self) -> bool:
        """Whether the graph can be told of it. What may take days must not hold up a thread."""
        offered = self.role is Role.SUGGESTION and self.status is ActionStatus.PENDING
        return self.status.ended or self.status is ActionStatus.UNKNOWN or self.later or offered

    @property
    def changes_wanted(self) -> bool:
        """Whether it was rejected with a note, which invites a new proposal."""
        noted = self.status is ActionStatus.REJECTED and bool(self.message)
        return noted and self.role.in_plan and self.reason is not Reason.BLOCKED

    def is_due(self, now: datetime) -> bool:
        """Whether it is approved, and no undo delay, retry or chosen time lies ahead."""
        return self.status is ActionStatus.APPROVED and bool(self.due_at and self.due_at <= now)

    def awaited(self, plan: Sequence["Action"]) -> list["Action"]:
        """The events for which it is held though approved, and those for which they are held."""
        ahead = self._ahead(plan)
        # Events that swap their times are all ahead of one another, so one has to go first. It is
        # the one that is due last, since no other can be undone within its delay any more.
        if self.id in ahead and all(self.id in each._ahead(plan) for each in ahead.values()):
            first = max(ahead.values(), key=lambda each: (each.due_at, -each.seq))
            if first.id == self.id:
                return []
        return [each for each in ahead.values() if each.id != self.id]

    def _ahead(self, plan: Sequence["Action"]) -> dict[str, "Action"]:
        ahead: dict[str, Action] = {}
        to_visit = [self]
        while to_visit:
            new = [each for each in to_visit.pop()._needs(plan) if each.id not in ahead]
            ahead |= {each.id: each for each in new}
            to_visit += new
        return ahead

    def _needs(self, plan: Sequence["Action"]) -> list["Action"]:
        """A mail needs its plan's events to be settled. An event needs its time to be freed, and
        a reverse needs the later changes of its event to be taken back.
        """
        if not self.can_be_undone:
            return []
        if self.role is Role.FOLLOWER:
            return [it for it in plan if it.request_id == self.request_id and it.holds_plan]
        first = self.effect.relies_on
        return [it for it in plan if first & {it.id, it.reverses} and not it.status.ended]

    @property
    def can_be_undone(self) -> bool:
        return self.status is ActionStatus.APPROVED and not self.begun

    @property
    def can_be_proposed_again(self) -> bool:
        if self.status is ActionStatus.PARTIAL:
            return self.journal.falls_short and not (self.followed_by or self.reversal)
        return self.status is ActionStatus.FAILED and not (self.followed_by or self.begun)

    @property
    def can_be_stopped(self) -> bool:
        """Whether stopping it may yet prevent something."""
        under_way = self.status in (ActionStatus.APPROVED, ActionStatus.RUNNING)
        return under_way and self.reason is not Reason.STOPPED

    @property
    def can_be_cancelled(self) -> bool:
        """Whether cancelling its request, which it may have outlasted, would prevent anything."""
        return self.status is ActionStatus.PENDING or self.can_be_stopped

    @property
    def ids(self) -> dict[str, str]:
        """For a line in the log."""
        return {"request_id": self.request_id, "action_id": self.id}

    @property
    def doubt(self) -> Caution | None:
        """The warning that it may have happened already, whatever its status says."""
        return None if self.status is ActionStatus.DONE else self.effect.doubt

    @property
    def key(self) -> str:
        """Names the effect to the outside. It is the same for every try at the same content.

        It cannot change under a started step, since an action that has begun cannot be edited.
        """
        if not self.edited:
            return self.id
        content = json.dumps(self.effect.args, sort_keys=True).encode()
        return f"{self.id}-{hashlib.sha256(content).hexdigest()[:8]}"
