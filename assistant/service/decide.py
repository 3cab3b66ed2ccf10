"""A person's decisions. Each names the revision that they saw, and the first one wins."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal

from assistant.actions import KINDS, load
from assistant.actions.fields import check_text
from assistant.actions.kind import Outward
from assistant.errors import Conflict, Invalid
from assistant.ledger.records import Action, ActionStatus, Actor, Effect, Receipt
from assistant.service import Service, queries, review

DecisionType = Literal["approve", "edit", "reject", "respond"]
Settlement = Literal["done", "abandoned", "retry"]


@dataclass(frozen=True)
class Decision:
    type: DecisionType
    revision: int
    args: Mapping[str, Any] | None = None
    message: str | None = None


def decide(service: Service, action_id: str, decision: Decision, by: Actor) -> Action:
    action = _as_seen(service, action_id, decision.revision, ActionStatus.PENDING)
    _check_fit(action, decision)
    message = _checked_message(decision)
    match decision.type:
        case "approve":
            return _approve(service, action, action.effect, by)
        case "edit":
            return _edit(service, action, decision.args or {}, by)
        case "reject":
            return _move(service, action, ActionStatus.REJECTED, by, message=message)
        case "respond":
            return _move(service, action, ActionStatus.ANSWERED, by, message=message)


def undo(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """Take back an approval that has not been acted on."""
    action = _as_seen(service, action_id, revision, ActionStatus.APPROVED)
    return _move(service, action, ActionStatus.PENDING, by)


def settle(
    service: Service, action_id: str, outcome: Settlement, revision: int, by: Actor
) -> Action:
    """Say what is to become of an action whose outcome is unknown."""
    action = _as_seen(service, action_id, revision, ActionStatus.UNKNOWN)
    headline = load(action, service.now()).headline()
    match outcome:
        case "retry":
            doubt = "An earlier try may have worked. Its outcome is not known."
            return _approve(service, action, review.with_doubt(action.effect, doubt), by)
        case "done":
            receipt = Receipt(f"You confirmed that this arrived: {headline}.")
            return _move(service, action, ActionStatus.DONE, by, receipt=receipt)
        case "abandoned":
            receipt = Receipt(f"You left this as it is; it may or may not have gone: {headline}.")
            return _move(service, action, ActionStatus.ABANDONED, by, receipt=receipt)


def propose_again(
    service: Service, action_id: str, revision: int, changes: Mapping[str, Any], by: Actor
) -> Action:
    """Make a new pending action of a failed one. It needs no graph, so the model may be down."""
    failed = _as_seen(service, action_id, revision, ActionStatus.FAILED)
    kind = KINDS[failed.tool].resolve({**failed.effect.args, **changes}, service.now())
    effect = review.carry_over(failed.effect, review.look(service, kind), kind)
    with service.write() as tx:
        if successor := tx.actions.get(action_id).followed_by:
            raise Conflict(f"This has been proposed again already, as {successor}.")
        request = tx.requests.get(failed.request_id)
        if request.backed_up_at:
            effect = review.with_doubt(effect, review.restored(service, request.backed_up_at))
        proposed = tx.actions.add(request, failed.tool, effect, by, follows=failed)
    return queries.as_of_now(service, proposed)


def _as_seen(service: Service, action_id: str, revision: int, status: ActionStatus) -> Action:
    action = queries.action(service, action_id)
    if action.status is not status:
        raise Conflict(f"This action is {action.status}, not {status}, so nothing was changed.")
    if action.revision != revision:
        raise Conflict(
            f"This action is at revision {action.revision}, not {revision}. "
            "Look at it again, then decide."
        )
    return action


def _check_fit(action: Action, decision: Decision) -> None:
    allowed = KINDS[action.tool].decisions
    if decision.type not in allowed:
        raise Invalid({"type": f"{action.tool} takes one of: {', '.join(allowed)}."})
    # Ignoring the arguments would perform something other than what the caller has in mind.
    if decision.args and decision.type != "edit":
        raise Invalid({"args": "Only an edit takes arguments. Use the type edit."})
    if decision.args is None and decision.type == "edit":
        raise Invalid({"args": "An edit needs the arguments that change."})


def _checked_message(decision: Decision) -> str | None:
    try:
        message = check_text(decision.message or "").strip()
    except ValueError as error:
        raise Invalid({"message": str(error)}) from None
    if decision.type == "respond" and not message:
        raise Invalid({"message": "The answer is empty. Write one, or reject the question."})
    return message or None


def _edit(service: Service, action: Action, changes: Mapping[str, Any], by: Actor) -> Action:
    now = service.now()
    kind = KINDS[action.tool].resolve({**action.effect.args, **changes}, now)
    current = review.look(service, kind)
    effect = review.carry_over(action.effect, current, kind)
    if review.surprises(action.effect, current):
        return _move(service, action, ActionStatus.PENDING, by, effect=effect)
    effect = replace(effect, warnings=(*effect.warnings, *kind.notices(now)))
    return _approve(service, action, effect, by)


def _approve(service: Service, action: Action, effect: Effect, by: Actor) -> Action:
    kind = KINDS[action.tool]
    wait = service.undo_delay if issubclass(kind, Outward) and kind.waits_for_undo else timedelta()
    return _move(service, action, ActionStatus.APPROVED, by, effect=effect, wait=wait)


def _move(
    service: Service, action: Action, status: ActionStatus, by: Actor, **changes: Any
) -> Action:
    with service.write() as tx:
        moved = tx.actions.move(action, status, by, **changes)
    return queries.as_of_now(service, moved)
