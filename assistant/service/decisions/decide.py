"""A person's decisions. Each names the revision that they saw, and the first one wins."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from assistant.actions import kind_of, load
from assistant.actions.fields import addresses_in
from assistant.errors import Conflict, Forbidden, Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Effect
from assistant.service import Service
from assistant.service.decisions import clashes, edits, needed_accounts, plans, review, timing
from assistant.service.delegates import authority
from assistant.service.reading import queries

DecisionType = Literal["approve", "edit", "save", "reject", "respond"]
_EDITS = ("edit", "save")  # the first approves as well
_TO_COME = (ActionStatus.PENDING, ActionStatus.APPROVED, ActionStatus.RUNNING)


@dataclass(frozen=True)
class Decision:
    type: DecisionType
    revision: int
    args: Mapping[str, Any] | None = None
    message: str | None = None
    send_at: str | None = None  # ISO 8601, a phrase or "now"; None keeps the time on the card
    wants_changes: bool = False  # a rejection that was made as a request for another version


def decide(service: Service, action_id: str, decision: Decision, by: Actor) -> Action:
    service = authority.service_for(service, by)
    action = _as_seen(service, action_id, decision.revision, ActionStatus.PENDING, by)
    _check_fit(action, decision)
    _check_heard(service, action, decision, by)
    message = plans.checked_message(decision.message)
    if decision.type == "respond" and not message:
        raise Invalid({"message": "The answer is empty. Write one, or reject the question."})
    needs_look = needed_accounts.gone(service.whole.accounts, action.effect)
    match decision.type:
        case "approve":
            needed_accounts.check_approvable(service.whole.accounts, action.effect)
            send_at = timing.send_time(service, action, decision.send_at)
            return _approve(service, action, action.effect, by, send_at)
        case "save" if not (decision.args or needs_look):
            send_at = timing.send_time(service, action, decision.send_at)
            return _save(service, action, action.effect, by, send_at)
        case "edit" | "save":
            return _edit(service, action, decision, by)
        case "reject":
            with service.write() as tx:
                if decision.wants_changes:
                    tx.actions.log(action, "changes_asked", by)
                rejected = tx.actions.move(action, ActionStatus.REJECTED, by, message=message)
            return queries.as_of_now(service, rejected)
        case "respond":
            return _move(service, action, ActionStatus.ANSWERED, by, message=message)


def approve_in(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    """Approve a pending action exactly as it was read, as part of the caller's transaction."""
    wait = timing.undo_delay(service, action)
    if action.effect.clashes:
        action = clashes.within_plan(service, action, tx.actions.of_requests(action.request_id))
    return tx.actions.move(plans.without_notices(action), ActionStatus.APPROVED, by, wait=wait)


def undoable(service: Service) -> list[Action]:
    """The approvals that the owner can still take back, oldest first."""
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return [each for each in tx.actions.having(ActionStatus.APPROVED) if each.can_be_undone]


def undo(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """Take back an approval that has not been acted on."""
    service = authority.service_for(service, by)
    action = _as_seen(service, action_id, revision, ActionStatus.APPROVED, by)
    with service.write() as tx:
        if tx.actions.get(action_id).begun:
            raise Conflict(
                "Part of this may have been carried out, so it cannot be undone.", code="begun"
            )
        undone = tx.actions.move(action, ActionStatus.PENDING, by)
    return queries.as_of_now(service, undone)


def _as_seen(
    service: Service, action_id: str, revision: int, status: ActionStatus, by: Actor
) -> Action:
    """It is the whole card, since this is what gets stored again."""
    with service.ledger.read() as tx:
        action = checked(authority.action(service, tx, action_id, by), revision, status)
    return plans.without_notices(queries.as_of_now(service.whole, action))


def checked(action: Action, revision: int, *statuses: ActionStatus) -> Action:
    """Raises Conflict unless the action is still as the person saw it."""
    if action.status not in statuses:
        raise Conflict(f"Nothing was changed, since this action's status is now “{action.status}”.")
    if action.revision != revision:
        raise Conflict(
            f"This action is at revision {action.revision}, not {revision}. "
            "Look at it again, then decide.",
            code="stale_revision",
        )
    return action


def _check_fit(action: Action, decision: Decision) -> None:
    allowed = kind_of(action.tool).decisions
    if "edit" in allowed:
        allowed = (*allowed, "save")
    if decision.type not in allowed:
        raise Invalid({"type": f"{action.tool} takes one of: {', '.join(allowed)}."})
    # Ignoring the arguments would perform something other than what the caller has in mind.
    if decision.args and decision.type not in _EDITS:
        raise Invalid({"args": "Only an edit takes arguments. Use the type edit or save."})
    if decision.args is None and decision.send_at is None and decision.type in _EDITS:
        raise Invalid({"args": "An edit needs the arguments that change."})
    if decision.send_at and decision.type not in ("approve", *_EDITS):
        raise Invalid({"send_at": "Only an approval or an edit takes a time. Leave it out."})


def _check_heard(service: Service, action: Action, decision: Decision, by: Actor) -> None:
    """An answer and a wish for changes are words for the agents."""
    if decision.type == "respond" or decision.wants_changes:
        with service.ledger.read() as tx:
            if not tx.actions.is_heard(action, by):
                raise Forbidden(
                    "Only whoever made this request can write to its agents. Edit or reject this."
                )


def _edit(service: Service, action: Action, decision: Decision, by: Actor) -> Action:
    if action.begun:
        raise Conflict(
            "Part of this may have been carried out, so it can only be approved or rejected.",
            code="begun",
        )
    now, changes = service.now(), decision.args or {}
    edit = edits.apply(service, action, changes, decision.send_at)
    kind, send_at = edit.kind, edit.send_at
    effect = clashes.after_look(service.whole, action, edit.effect, *_TO_COME)
    typed = {each.lower() for value in changes.values() for each in addresses_in(value)}
    # A name or "reply to all" brings in people whom the person has not seen on the card.
    seen = load(action, now)
    foreseen = (
        review.audience(kind) <= review.audience(seen) | typed
        and not review.warns_anew(action.effect, effect)
        and kind.foreseen(seen.terms, changes.keys())
        # Nor have they seen an account that has taken the name of the card's own.
        and not effect.accounts.keys() & needed_accounts.gone(service.whole.accounts, action.effect)
    )
    if decision.type == "edit" and foreseen:
        warnings = (*effect.warnings, *kind.notices(service.whole.accounts.owner, now))
        return _approve(service, action, replace(effect, warnings=warnings), by, send_at)
    return _save(service, action, effect, by, send_at)


def _save(
    service: Service, action: Action, effect: Effect, by: Actor, send_at: datetime | None
) -> Action:
    if (effect, send_at) == (action.effect, action.send_at):
        return queries.as_of_now(service, action)
    return _move(service, action, ActionStatus.PENDING, by, effect=effect, send_at=send_at)


def _approve(
    service: Service, action: Action, effect: Effect, by: Actor, send_at: datetime | None
) -> Action:
    wait = timing.undo_delay(service, replace(action, effect=effect))
    return _move(
        service, action, ActionStatus.APPROVED, by, effect=effect, wait=wait, send_at=send_at
    )


def _move(
    service: Service, action: Action, status: ActionStatus, by: Actor, **changes: Any
) -> Action:
    with service.write() as tx:
        moved = tx.actions.move(action, status, by, **changes)
    return queries.as_of_now(service, moved)
