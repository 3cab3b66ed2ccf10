"""Where a request stands, by its actions as they are now.

A request's own status tells only how the agents' run ended. It stays `done` when its mail is
rejected afterwards, and it is `failed` when the model broke down after the mail had gone.
"""

from enum import StrEnum

from assistant.ledger.history import APPROVED, LATE_RECEIPT, UNKNOWN
from assistant.ledger.records import (
    Action,
    ActionStatus,
    Entry,
    Request,
    RequestStatus,
    Reversal,
    Role,
)
from assistant.service.requests import refusals
from assistant.service.requests.outcome import WENT, Result, may_have_gone_on, results


class State(StrEnum):
    """The outcome in a word or two, for a badge."""

    QUEUED = "Queued"
    WORKING = "Working"
    NEEDS_YOU = "Needs you"
    LATER = "Set for later"
    UNKNOWN = "Outcome unknown"
    DONE = "Done"
    ANSWERED = "Answered"  # there was nothing to carry out
    TAKEN_BACK = "Taken back"  # all that it did
    UNDELIVERED = "Not delivered"
    PARTIAL = "Partly done"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    REJECTED = "Rejected"
    EXPIRED = "Expired"
    WITHDRAWN = "Withdrawn"


def state_of(request: Request) -> State:
    """For a request that has its actions."""
    open_actions = [each for each in request.actions if not each.status.ended]
    if any(each.status is ActionStatus.UNKNOWN for each in open_actions):
        return State.UNKNOWN
    if request.status.ended and not open_actions:
        return _at_the_end(request)
    if any(each.needs_person for each in request.actions):
        return State.NEEDS_YOU
    if request.status.ended and all(each.later for each in open_actions):
        return State.LATER
    return State.QUEUED if request.status is RequestStatus.QUEUED else State.WORKING


def awaited(action: Action, request: Request) -> bool:
    """Whether an agent still waits to hear of it, and so would read a note."""
    told = any(each.action_id == action.id for each in request.remarks)
    goes_on = request.status is not RequestStatus.DONE
    return goes_on and action.role.in_plan and not (action.follows or told)


def answer_outdated(request: Request) -> bool:
    """Whether an action has moved on from what the agents were told of it.

    They are told once, as soon as it is `reportable`. So the time of the answer decides nothing:
    a mail that fails and is sent after all, while a sibling still waits, is told as failed.
    """
    if not request.answer:
        return False
    actions = {each.id: each for each in request.actions}
    return any(
        each.followed_by
        or each.taken_back
        or (each.role is Role.SUGGESTION and each.status is not ActionStatus.PENDING)
        for each in request.actions
    ) or any(_overtaken(it, actions[it.action_id]) for it in request.remarks if it.action_id)


def _overtaken(told: Entry, action: Action) -> bool:
    if told.event == UNKNOWN:
        return action.status is not ActionStatus.UNKNOWN or _revised_since(told, action)
    if told.event == APPROVED and "send_at" in told.detail:
        return not action.later or _revised_since(told, action)
    return told.event == LATE_RECEIPT


def _revised_since(entry: Entry, action: Action) -> bool:
    return bool(entry.detail["revision"] != action.revision)


def _at_the_end(request: Request) -> State:
    counted = [(action, it) for action, it in results(request) if not rewritten(action, request)]
    # A preference that is turned down takes nothing from the work beside which it was offered.
    found = {it for action, it in counted if action.role.in_plan} or {it for _, it in counted}
    if refusals.of(request):
        found.add(Result.FAILED)
    if Result.UNKNOWN in found or (not found and may_have_gone_on(request)):
        return State.UNKNOWN
    went = [action for action, it in counted if it in WENT]
    if went and all(each.reversal is Reversal.DONE for each in went):
        return State.TAKEN_BACK
    if found.intersection(WENT):
        whole = request.status is RequestStatus.DONE and len(found) == 1
        return State[found.pop().name] if whole else State.PARTIAL
    if request.status is not RequestStatus.DONE:
        return State[request.status.name]
    return next((State[it.name] for it in Result if it in found), State.ANSWERED)


def rewritten(action: Action, request: Request) -> bool:
    """Whether changes were asked for, and a later card is a new version of it."""
    kept = [(name, value) for name, value in action.effect.args.items() if value]
    return action.changes_wanted and any(
        other.tool == action.tool
        and other.seq > action.seq
        and other.created_at >= action.updated_at
        and any(other.proposed_args.get(name) == value for name, value in kept)
        for other in request.actions
    )
