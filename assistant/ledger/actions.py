"""Adding actions, and the changes to them that are more than a move."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from assistant.errors import Conflict
from assistant.ledger.action_moves import ActionMoves, changed_args
from assistant.ledger.journal import Journal
from assistant.ledger.records import (
    ASSISTANT,
    Action,
    ActionStatus,
    Actor,
    Effect,
    Request,
    Role,
    new_id,
)
from assistant.ledger.tables import actions, calls


class Actions(ActionMoves):
    def add(
        self,
        request: Request,
        tool: str,
        effect: Effect,
        by: Actor = ASSISTANT,
        follows: Action | None = None,
        role: Role = Role.FOLLOWER,
        send_at: datetime | None = None,
        reverses: str | None = None,
    ) -> Action:
        """A new card. The action that it `follows` leaves the queue, as this stands for it.

        `reverses` is the id of the action that it takes back.
        """
        action_id, reverses = new_id("act"), follows.reverses if follows else reverses
        if reverses:
            self._make_way(reverses, follows)
        self._run(
            actions.insert(),
            id=action_id,
            request_id=request.id,
            thread_id=request.thread_id,
            follows=follows and follows.id,
            reverses=reverses,
            tool=tool,
            role=role,
            status=ActionStatus.PENDING,
            revision=1,
            proposed_args=effect.args,
            effect=asdict(effect),
            attempts=0,
            journal={},
            send_at=send_at,
            created_at=self.now,
            updated_at=self.now,
        )
        action = self.get(action_id)
        link: dict[str, Any] = {"reverses": reverses}
        if follows:
            self.update(follows, setback_at=None)
            changes = changed_args(follows.effect, effect) if follows.tool == tool else None
            link |= {"follows": follows.id, "changes": changes}
            edited = by.is_delegate and effect.args != follows.effect.args
            action = self.update(action, editor=by.name if edited else follows.editor)
        when = send_at and send_at.isoformat()
        self.log(action, "proposed", by, tool=tool, send_at=when, **asdict(effect), **link)
        self._tell_original(action, by)
        return action

    def _make_way(self, reversed_id: str, follows: Action | None) -> None:
        """Only the latest card to take an action back can be in the queue, or be tried again."""
        for earlier in self.reversing(reversed_id)[-1:]:
            if follows and follows.id != earlier.id:
                raise Conflict(
                    f"This has been asked for again already, as {earlier.id}.",
                    code="already_proposed",
                )
            self.update(earlier, setback_at=None)

    def dismiss(self, action: Action, by: Actor) -> Action:
        """Take a setback out of the queue. `action` must have been read in this transaction."""
        dismissed = self.update(action, setback_at=None)
        self.log(dismissed, "dismissed", by)
        if action.holds_plan:
            self._tell_siblings(action, dismissed, by)
        return dismissed

    def stop(self, action: Action) -> Action:
        """Take a running action that has started no step from its worker, so that it can be undone.

        That worker finds out when it comes to start one. Any other action is left as it is.
        """
        if action.status is ActionStatus.RUNNING and not action.begun:
            return self.move(action, ActionStatus.APPROVED, ASSISTANT)
        return action

    def set_journal(self, action: Action, journal: Journal, **values: Any) -> Action:
        """`action` must have been read in this transaction."""
        action = self.update(action, journal=journal.stored(), **values)
        if action.status.ended:  # a late receipt
            self._tell_original(action, ASSISTANT)
        return action

    def skip_to_revision(self, action: Action, revision: int) -> Action:
        """Pass over revisions that have been shown to a person with other content."""
        self.connection.execute(
            actions.update()
            .where(actions.c.id == action.id, actions.c.revision < revision)
            .values(revision=revision)
        )
        return self.get(action.id)

    def link(self, action: Action, call_key: str) -> None:
        self._run(calls.insert(), request_id=action.request_id, key=call_key, action_id=action.id)
