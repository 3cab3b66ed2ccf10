"""What one action's move means for the others of its plan. `Actions.move` applies it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistant.ledger.records import (
    ASSISTANT,
    PLAN_CHANGED,
    Action,
    ActionStatus,
    Actor,
    Caution,
    Effect,
    Role,
)

# The arguments of an event that a mail about it is likely to repeat.
_ANNOUNCED = (
    *("start_time", "end_time", "all_day", "repeat", "whole_series", "and_following"),
    *("attendees", "answer"),
)
_CHANGED = "was changed"
_SETBACKS = {
    ActionStatus.FAILED: "failed",
    ActionStatus.EXPIRED: "expired",
    ActionStatus.WITHDRAWN: "was withdrawn",
    ActionStatus.ABANDONED: "may not have happened",
}


def news(action: Action) -> Caution | None:
    """What the rest of the plan should know of this action as it stands."""
    if action.status is ActionStatus.REJECTED and action.role.in_plan:
        return _warning(action, "was rejected")
    if action.role is not Role.EVENT:
        return None
    if action.taken_back:
        return _warning(action, "was taken back")
    if action.status in _SETBACKS and not action.journal.any_worked:
        return _warning(action, _SETBACKS[action.status])
    if action.dismissed and action.journal.falls_short:
        return _warning(action, "was only partly done")
    if _announced(action.proposed_args) != _announced(action.effect.args):
        return _warning(action, _CHANGED)
    return None


def sent_back(
    before: Action, after: Action, by: Actor, plan: Sequence[Action]
) -> Iterator[tuple[Action, Effect]]:
    """The siblings that need a fresh look after this move, each with what its card is to show."""
    others = [each for each in plan if each.id != after.id and each.role.in_plan]
    pending = [each for each in others if each.status is ActionStatus.PENDING]
    approved = [each for each in others if each.can_be_undone]

    if after.role is not Role.EVENT:
        if warning := news(after):
            yield from _warned(pending, warning)
    elif _announced(before.effect.args) != _announced(after.effect.args):
        outdated = _warning(before, _CHANGED)
        yield from _warned([*pending, *approved], _warning(after, _CHANGED), outdated)
    elif after.status is ActionStatus.PENDING and before.status is not ActionStatus.PENDING:
        yield from _warned(approved, _warning(after, "went back for another look"))
        # A card that is still on screen shows nothing of it, and the person has not caused it.
        if by == ASSISTANT:
            yield from ((each, each.effect) for each in pending)
    elif (warning := news(after)) and warning != _warning(after, _CHANGED):
        if after.status is ActionStatus.WITHDRAWN:
            # A newer message withdraws all that is pending, and lets what is under way finish.
            kept = [e for e in pending if e.role is not Role.EVENT and e.outlasts_its_turn]
            yield from _warned([*kept, *(each for each in approved if each.later)], warning)
        else:
            yield from _warned([*pending, *approved], warning)


def missed(running: Action, plan: Sequence[Action]) -> Effect | None:
    """Its card with the news of events that came while it ran, when it could not be sent back."""
    events = (each for each in plan if each.role is Role.EVENT and each.id != running.id)
    since = [each for each in events if each.updated_at > running.updated_at]
    unseen = [w for w in map(news, since) if w and w not in running.effect.warnings]
    return replace(running.effect, warnings=(*running.effect.warnings, *unseen)) if unseen else None


def _warned(
    actions: Sequence[Action], warning: Caution, outdated: Caution | None = None
) -> Iterator[tuple[Action, Effect]]:
    for action in actions:
        kept = [each for each in action.effect.warnings if each not in (warning, outdated)]
        yield action, replace(action.effect, warnings=(*kept, warning))


def _warning(about: Action, what: str) -> Caution:
    name = about.effect.headline or about.tool
    return Caution(PLAN_CHANGED, f"Part of this plan {what}: {name}. Check that this still fits.")


def _announced(args: Mapping[str, Any]) -> list[object]:
    values = [args.get(name) for name in _ANNOUNCED]
    # A card of an earlier release lacks the newer flags.
    values = [None if each is False else each for each in values]
    return [set(map(str.lower, each)) if isinstance(each, list) else each for each in values]
