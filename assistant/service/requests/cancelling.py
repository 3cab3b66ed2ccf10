"""What came of cancelling a request: what it stopped, and what it came too late for."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from assistant.actions import load
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.invitations import NOUNS
from assistant.ledger.journal import REST
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Entry, Request
from assistant.service.requests.outcome import WENT, Result, result_of

_CANCELLINGS = ("request.cancelled", "request.stopped")
_ENDINGS = {f"action.{status}" for status in ActionStatus if status.ended}
_GOING_ON = (Result.RUNNING, Result.APPROVED, Result.LATER)


class Fate(Enum):
    STOPPED = "Stopped before anything was done"
    CUT_SHORT = "Stopped after a part had been done"
    BEFORE = "Had already happened"
    MAYBE = "May have happened already"
    TOO_LATE = "Was under way, and could not be stopped"
    SPARED = "Was approved, and so was not stopped"  # a newer message leaves approvals alone


@dataclass(frozen=True)
class Cancelling:
    replaced: bool  # by a newer message, and not with the button
    fates: Sequence[tuple[Fate, Sequence[Action]]]


def can_be_stopped(request: Request) -> bool:
    """Whether cancelling would prevent anything. An action can outlast its request."""
    return not request.status.ended or any(each.can_be_cancelled for each in request.actions)


def last_of(request: Request, history: Sequence[Entry]) -> Cancelling | None:
    """`history` is that of the request's whole thread."""
    own = [entry for entry in history if entry.request_id == request.id]
    if not (cancel := next((each for each in reversed(own) if each.event in _CANCELLINGS), None)):
        return None
    replaced = _by_a_newer_message(cancel, own[0], history)
    groups: dict[Fate, list[Action]] = {fate: [] for fate in Fate}
    for action in request.actions:
        entries = [entry for entry in own if entry.action_id == action.id]
        if fate := _fate(action, result_of(request, action), entries, cancel):
            groups[Fate.SPARED if replaced and fate is Fate.TOO_LATE else fate].append(action)
    return Cancelling(replaced, [(fate, actions) for fate, actions in groups.items() if actions])


def not_mailed(action: Action) -> list[str]:
    """Those whom an event that was cut short has certainly not told. Its receipt names nobody."""
    cut_short = action.status is ActionStatus.PARTIAL and REST in action.journal
    if not cut_short or action.followed_by or action.doubt:
        return []
    if not isinstance(kind := load(action, action.created_at), CalendarKind):
        return []
    return kind.invitations.unreached(action.journal, *NOUNS)


def _by_a_newer_message(cancel: Entry, submitted: Entry, history: Sequence[Entry]) -> bool:
    """That is done as the message is submitted, or else by the worker that takes it up."""
    return cancel.by == ASSISTANT or any(
        each.event == submitted.event
        and submitted.seq < each.seq < cancel.seq
        and (each.at, each.by) == (cancel.at, cancel.by)
        for each in history
    )


def _fate(action: Action, result: Result, entries: Sequence[Entry], cancel: Entry) -> Fate | None:
    """None for an action that the cancelling had no bearing on, or that was taken up again."""
    since = [each for each in entries if each.seq > cancel.seq]
    let_go = any(e.event in ("action.proposed", "action.approved") and _decided(e) for e in since)
    if let_go or (action.followed_by and result not in WENT):
        return None
    if result is Result.UNKNOWN:
        return Fate.MAYBE
    if result is Result.WITHDRAWN:
        return Fate.STOPPED
    told_to_stop = any(
        each.event == "action.stopping" or (each.event in _ENDINGS and _decided(each))
        for each in entries
    )
    if told_to_stop and action.status.ended and REST in action.journal:
        return Fate.CUT_SHORT if result in WENT else Fate.STOPPED
    if result in WENT and any(e.event in _ENDINGS and e.seq < cancel.seq for e in entries):
        return Fate.BEFORE
    return Fate.TOO_LATE if result in (*WENT, *_GOING_ON) else None


def _decided(entry: Entry) -> bool:
    return entry.by != ASSISTANT
