"""The history in words: what happened, and to which action.

An entry holds only the status that was reached. What that meant, such as an undo or another try,
follows from the entries before it. So the lines of every release are read the same way.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from approvals_ui.differences import Piece, difference
from approvals_ui.pages.card_view import someone_else
from approvals_ui.site import service
from assistant import dates
from assistant.actions import noun_of
from assistant.actions.fields import Control
from assistant.actions.kind import KINDS
from assistant.ledger.history import ACCOUNT_MISSING, REFUSED, REPLACED
from assistant.ledger.records import ASSISTANT, MAYBE_DONE, Action, Actor, Entry, Request, Reversal
from assistant.ledger.records import ActionStatus as S
from assistant.service.reading import people, queries
from assistant.service.requests import absences, outcome, refusals, state

_VIA = {
    "page": "on this page",
    "api": "through the API",
    "command": "in the terminal",
    "telegram": "in Telegram",
    "restore": "with a restore",
}
_OF_REQUESTS = {
    "done": "answered",
    "stopped": "told to stop what was left",
    "overdue": "has waited long enough for a reminder",
}
_OF_ACTIONS = {
    "edited": "edited and saved",
    "partial": "partly done",
    "unknown": "has an unknown outcome",
    "abandoned": "left with its outcome unknown",
    "expired": "expired with no decision",
    "hurried": "given another try at once",
    "stopping": "told to stop",
    "receipt_updated": "has a newer receipt",
    "late_receipt": "confirmed by a late receipt",
}
_REVERSALS: Mapping[str | None, str] = {
    None: "left as it is",
    Reversal.ASKED: "proposed for taking back",
    **{each: each.label.lower() for each in Reversal if each is not Reversal.ASKED},
}
# These say which button made the move that follows them, and are told as part of it.
_CONFIRMED, _CHANGES_ASKED = "confirmed", "changes_asked"
_STATUSES = {"proposed": S.PENDING, "edited": S.PENDING, **{each.value: each for each in S}}


@dataclass(frozen=True)
class Line:
    seq: int
    at: datetime
    what: str  # such as "Mail approved by you on this page"
    headline: str = ""  # of the action, as it was then
    notes: tuple[str, ...] = ()  # the cause, the person's words or the receipt
    differences: tuple[tuple[str, list[Piece]], ...] = ()  # by the label of the edited field


@dataclass(frozen=True)
class _Then:
    """An action as its entries have told it so far."""

    headline: str = ""
    status: S | None = None
    event: str = ""
    warnings: list[Mapping[str, str]] = field(default_factory=list)
    tries: int = 0  # since a person last let it go ahead

    def after(self, entry: Entry) -> "_Then":
        event = _event(entry)
        status = _STATUSES.get(event, self.status)
        return _Then(
            headline=entry.detail.get("headline") or self.headline,
            status=status,
            event=event,
            warnings=entry.detail.get("warnings", self.warnings),
            tries=0 if status and status.awaits_decision else self.tries + (event == S.RUNNING),
        )


def lines(conversation: queries.Conversation) -> Iterator[Line]:
    requests = {request.id: request for request in conversation.requests}
    actions = {action.id: action for request in requests.values() for action in request.actions}
    known: dict[str, _Then] = {}
    for entry in conversation.history:
        if not entry.action_id:
            yield _of_request(entry)
            continue
        action, before = actions[entry.action_id], known.get(entry.action_id, _Then())
        after = known[action.id] = before.after(entry)
        if after.event not in (_CONFIRMED, _CHANGES_ASKED):
            what = _what(entry, before, after, action, requests[action.request_id])
            yield Line(
                entry.seq,
                entry.at,
                _signed(f"{noun_of(action)} {what}", entry.by),
                after.headline or queries.card(service(), action).headline,
                tuple(_notes(entry, before, after)),
                tuple(_differences(entry, action)),
            )


def deeds(request: Request) -> Iterator[tuple[str, str]]:
    """Each action's headline, with what has come of it."""
    for action in request.actions:
        result = outcome.result_of(request, action).value
        if action.reversal:
            result += f", and {action.reversal.label.lower()}"
        elif action.followed_by:
            result += ", then proposed again"
        elif state.rewritten(action, request):
            result = "Sent back for changes"
        elif action.stuck:
            result += ", and stuck"
        elif action.dismissed:
            result += ", and dismissed"
        elif action.awaited(request.actions):
            result = "Approved, and held for the event"
        elif action.later and action.due_at:
            result = f"Set for {_time(action.due_at)}"
        yield queries.card(service(), action).headline, result
    for refused in refusals.of(request):
        yield refused.name, refused.verdict


def _of_request(entry: Entry) -> Line:
    line, event = Line(entry.seq, entry.at, ""), _event(entry)
    if entry.event == REFUSED:
        return replace(line, what=refusals.Refused.read(entry).message)
    if entry.event == ACCOUNT_MISSING:
        absence = absences.read(entry)
        return replace(line, what=str(absence), notes=(absence.cause,))
    if entry.event == REPLACED:
        return replace(line, what=f"{noun_of(entry.detail['tool'])} tried again by the assistant")
    what = _signed(f"Request {_OF_REQUESTS.get(event, event)}", entry.by)
    return replace(line, what=what, notes=tuple(filter(None, [entry.detail.get("error")])))


def _what(entry: Entry, before: _Then, after: _Then, action: Action, request: Request) -> str:
    detail, by_worker = entry.detail, entry.by == ASSISTANT
    by_person = people.is_person(entry.by)
    match before.status, after.event:
        case _, "proposed" if action.follows:
            first = next(each for each in request.actions if each.id == action.follows)
            return (
                "proposed for what was missing" if first.status is S.PARTIAL else "proposed again"
            )
        case _, "reversal":
            return _REVERSALS[detail.get("reversal")]
        case S.PENDING, S.APPROVED:
            when = detail.get("send_at")
            what = f"set for {_time(datetime.fromisoformat(when))}" if when else "approved"
            return f"edited and {what}" if set(detail.get("changes", ())) - {"send_at"} else what
        case S.PENDING, S.PENDING:
            return _OF_ACTIONS["edited"] if by_person else "marked for a fresh look"
        case S.APPROVED, S.PENDING if by_person and "message" not in detail:
            return "taken back between tries" if before.tries else "taken back with Undo"
        case _, S.PENDING:
            return "sent back for a decision"
        case _, S.REJECTED if before.event == _CHANGES_ASKED or state.rewritten(action, request):
            return "sent back for changes"
        case _, S.RUNNING:
            return "started" if after.tries == 1 else f"tried again (try {after.tries})"
        case S.RUNNING, S.APPROVED:
            return "put off for another try" if "message" in detail else "interrupted"
        case S.UNKNOWN, S.APPROVED if by_worker:
            return "goes on with its other steps"
        case S.UNKNOWN, S.APPROVED if before.event != _CONFIRMED and _in_doubt(after):
            return "released to be sent again"
        case S.UNKNOWN, S.APPROVED | S.DONE | S.PARTIAL if not by_worker:
            return "confirmed as arrived"
        case S.APPROVED | S.RUNNING, S.PARTIAL | S.FAILED | S.UNKNOWN if not by_worker:
            return "stopped"
    return _OF_ACTIONS.get(after.event, after.event)


def _in_doubt(then: _Then) -> bool:
    """*Send again* always leaves this warning, and *It arrived* never adds it."""
    return any(each["code"] == MAYBE_DONE for each in then.warnings)


def _notes(entry: Entry, before: _Then, after: _Then) -> Iterator[str]:
    # A stuck action carries the last try's cause into the next, for its card.
    if (message := entry.detail.get("message")) and after.event != S.RUNNING:
        yield message
    if receipt := entry.detail.get("receipt"):
        yield receipt["summary"]
    if after.event == S.PENDING:  # the warnings that are new are why it is back
        seen = {each["message"] for each in before.warnings}
        yield from (each["message"] for each in after.warnings if each["message"] not in seen)


def _differences(entry: Entry, action: Action) -> Iterator[tuple[str, list[Piece]]]:
    fields = KINDS[action.tool].model_fields if action.tool in KINDS else {}
    for name, change in entry.detail.get("changes", {}).items():
        if declared := fields.get(name):
            label, is_time = declared.title or name, Control.TIME in declared.metadata
        else:
            label, is_time = ("Send at", True) if name == "send_at" and fields else (name, False)
        before, after = (_plain(change[side], is_time=is_time) for side in ("from", "to"))
        yield label, difference(before, after)


def _plain(value: Any, *, is_time: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_time and isinstance(value, str) and "T" in value:
        return _time(datetime.fromisoformat(value))
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _signed(what: str, by: Actor) -> str:
    if who := someone_else(by):
        return f"{what} by {who}"
    return f"{what} by you {_VIA[by.via]}" if by.via in _VIA else what


def _event(entry: Entry) -> str:
    return entry.event.partition(".")[2]


def _time(moment: datetime) -> str:
    return dates.describe_time(service().local(moment))
