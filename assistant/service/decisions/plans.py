"""The actions of one request form a plan: deciding on them together, and what their cards say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from assistant.actions import is_draft, kind_of
from assistant.actions.fields import check_text
from assistant.errors import Conflict, Invalid, checking
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Caution, Effect, Role
from assistant.ledger.siblings import news
from assistant.service import Service
from assistant.service.decisions import clashes, needed_accounts, timing
from assistant.service.delegates import authority, viewing
from assistant.service.requests import refusals

EVENT_UNDECIDED = Caution(
    "event_undecided",
    "An event of this plan is not decided yet. If you approve this alone, it goes regardless.",
)


def approve_all(service: Service, seen: Mapping[str, int], by: Actor) -> list[Action]:
    """Approve exactly these revisions, by action id, or none of them."""
    service = authority.service_for(service, by)
    with service.write() as tx:
        actions = _as_seen(service, tx, seen, by)
        if any(action.role is Role.QUESTION for action in actions):
            raise Invalid({"seen": "A question cannot be approved. Leave it out, and answer it."})
        for action in actions:
            needed_accounts.check_approvable(service.whole.accounts, action.effect)
        plan = tx.actions.of_requests(*{action.request_id for action in actions})
        actions = [clashes.within_plan(service.whole, action, plan) for action in actions]
        approved = [
            tx.actions.move(each, ActionStatus.APPROVED, by, wait=timing.undo_delay(service, each))
            for each in actions
        ]
        return _shown(service, tx, approved)


def reject_all(
    service: Service, seen: Mapping[str, int], by: Actor, message: str | None = None
) -> list[Action]:
    """Reject exactly these revisions, or none. With a message, it asks for changes."""
    service, message = authority.service_for(service, by), checked_message(message)
    with service.write() as tx:
        rejected = [
            tx.actions.move(action, ActionStatus.REJECTED, by, message=message, together=seen)
            for action in _as_seen(service, tx, seen, by)
        ]
        return _shown(service, tx, rejected)


def checked_message(message: str | None) -> str | None:
    with checking("message"):
        return check_text(message or "").strip() or None


def notices(action: Action, siblings: Sequence[Action]) -> list[Caution]:
    """The warnings that hold only for the moment. `siblings` may include the action itself."""
    if action.status is not ActionStatus.PENDING or not kind_of(action.tool).can_be_set_for_later:
        return []
    if is_draft(action.tool, action.effect.args):
        return []
    undecided = [e for e in siblings if e.role is Role.EVENT and e.status is ActionStatus.PENDING]
    held = any(each.holds_plan for each in undecided)  # as for one that was proposed again
    return [EVENT_UNDECIDED] if undecided and not held else []


def without_notices(action: Action) -> Action:
    """Stored with a decision, they would still be there after an undo, and no longer be true."""
    passing = (EVENT_UNDECIDED.code, timing.TIME_PASSED, refusals.PART_REFUSED)
    warnings = tuple(each for each in action.effect.warnings if each.code not in passing)
    return replace(action, effect=replace(action.effect, warnings=warnings))


def news_for(tool: str, earlier: Sequence[Action]) -> Iterator[Caution]:
    """Warnings for a new proposal, about what has become of the plan so far."""
    if not kind_of(tool).role.in_plan:
        return
    last = {action.tool: action for action in earlier}
    # A proposal in answer to a note was written knowing what the person knew when they wrote it.
    answered = last[tool] if tool in last and last[tool].changes_wanted else None
    for action in earlier:
        # But a mail must not announce an event for which there is no replacement yet.
        covered = answered and (action.role is not Role.EVENT or action is answered)
        replaced = action.changes_wanted and (covered or last[action.tool] is not action)
        if replaced or action.followed_by or not (warning := news(action)):
            continue
        if not (answered and warning in answered.effect.warnings):
            yield warning


def with_news_of_events(action: Action, effect: Effect, plan: Sequence[Action]) -> Effect:
    """For a mail that is tried again. It was not pending when these things happened."""
    events = [each for each in plan if each.role is Role.EVENT and action.role is not Role.EVENT]
    warnings = dict.fromkeys([*effect.warnings, *news_for(action.tool, events)])
    return replace(effect, warnings=tuple(warnings))


def _shown(service: Service, tx: Transaction, decided: list[Action]) -> list[Action]:
    if not service.delegate:
        return decided
    plans = tx.actions.of_requests(*{action.request_id for action in decided})
    return viewing.in_form(service, tx, decided, plans)


def _as_seen(service: Service, tx: Transaction, seen: Mapping[str, int], by: Actor) -> list[Action]:
    if not seen:
        raise Invalid({"seen": "No action is named. Choose at least one."})
    named = (authority.action(service, tx, action_id, by) for action_id in seen)
    actions = sorted(named, key=lambda action: action.seq)
    for action in actions:
        if (action.status, action.revision) != (ActionStatus.PENDING, seen[action.id]):
            raise Conflict(
                f"One of these has changed: it is {action.status}, at revision {action.revision}. "
                "Nothing was decided. Look at them again.",
                code="stale_revision" if action.status is ActionStatus.PENDING else "wrong_status",
            )
    return actions
