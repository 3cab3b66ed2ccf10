"""A clash with an event that the same plan removes or moves away is no reason to warn.

A card keeps all its clashes. While it is pending, its warning is worked out from the plan at each
view. An approval stores which action is to free each of the rest, and the card waits for those.
"""

from collections.abc import Sequence
from dataclasses import replace

from assistant.actions import load
from assistant.actions.calendar import clashes
from assistant.ledger.records import Action, ActionStatus, Clash, Effect, Role
from assistant.service import Service


def within_plan(service: Service, action: Action, plan: Sequence[Action]) -> Action:
    """The action, warning only of the clashes that the plan leaves."""
    if not (effect := action.effect).clashes:
        return action
    owner, now = service.accounts.owner, service.now()
    events = [it for it in plan if (it.role, it.request_id) == (Role.EVENT, action.request_id)]
    others = [each for each in events if each.id != action.id]
    going = [each for each in others if not each.status.ended or each.journal.any_worked]
    kinds = {each.id: load(each, now) for each in going}

    def marked(clash: Clash) -> Clash:
        freeing = (it for it, kind in kinds.items() if clashes.frees(kind, clash, owner, now))
        return replace(clash, freed_by=next(freeing, ""))

    found = tuple(map(marked, effect.clashes))
    summary = clashes.warning([clash for clash in found if not clash.freed_by])
    rest = [each for each in effect.warnings if each.code != clashes.CLASH]
    place = next((n for n, each in enumerate(effect.warnings) if each.code == clashes.CLASH), 0)
    warnings = (*rest[:place], *summary, *rest[place:])
    return replace(action, effect=replace(effect, clashes=found, warnings=warnings))


def after_look(service: Service, action: Action, fresh: Effect, *counted: ActionStatus) -> Effect:
    """A fresh effect of the action, counting on those of its plan that have such a status."""
    if not fresh.clashes:
        return fresh
    with service.ledger.read() as tx:
        plan = [it for it in tx.actions.of_requests(action.request_id) if it.status in counted]
    return within_plan(service, replace(action, effect=fresh), plan).effect


def any_unseen(seen: Effect, current: Effect) -> bool:
    """Whether `current` warns of an event that `seen` did not."""
    shown = {clash.event_id for clash in seen.clashes if not clash.freed_by}
    return any(
        # A card of an earlier release has a warning for each event, and no list of them.
        clash.event_id not in shown and clashes.warning([clash])[0] not in seen.warnings
        for clash in current.clashes
        if not clash.freed_by
    )
