"""Reading from a plan's history, or from the bulletins, what the person should hear of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from assistant.access import delegates
from assistant.access.tokens import OWNER_NAME
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import (
    ASSISTANT,
    Action,
    ActionStatus,
    Entry,
    Request,
    RequestStatus,
    Role,
)
from assistant.service import Service
from assistant.service.decisions.expiry import OVERDUE
from assistant.service.delegates import viewing
from assistant.service.reading.bulletins import with_runs

MAX_HEADLINES = 5

_SENT_BACK = ("action.pending", ASSISTANT)
_STATUS_AFTER = {f"action.{status}": status for status in ActionStatus} | {
    "action.proposed": ActionStatus.PENDING
}


@dataclass(frozen=True)
class News:
    cards: Sequence[Action]  # all that wait in the plan, those that have just arrived first
    reminder: bool
    failed: Request | None = None  # the request, if it is news that it has failed


@dataclass(frozen=True)
class Digest:
    """The bulletins since a channel last heard. They go together, so a burst is no flood."""

    newest: Sequence[bulletins.Bulletin]
    count: int


def digest(
    service: Service, tx: Transaction, told: int, since: datetime
) -> tuple[Digest | None, int]:
    """As `look`, for the bulletins."""
    columns = bulletins.bulletins.c
    new = (columns.seq > told) & (columns.posted_at >= since)
    newest = with_runs(service, tx, bulletins.newest(tx, MAX_HEADLINES, new))
    return Digest(newest, bulletins.count(tx, new)) if newest else None, bulletins.last_seq(tx)


def look(
    service: Service, tx: Transaction, request_id: str, told: int, since: datetime
) -> tuple[News | None, int]:
    """The news after line `told` for a channel added at `since`, and the last line read."""
    request = tx.requests.get(request_id)
    thread = tx.history.of_thread(request.thread_id)
    lines = [line for line in thread if line.request_id == request_id]
    cards = _waiting(service, tx, request)
    person = service.delegate.name if service.delegate else OWNER_NAME

    def is_new(card: Action) -> bool:
        line = _arrival(card, lines)
        return line.seq > told and line.at >= since and _cause(line, lines).by.name != person

    news = None
    failed = _has_failed(service, tx, request) and any(
        line.event == "request.failed" and line.seq > told and line.at >= since for line in lines
    )
    if (new := list(filter(is_new, cards))) or failed:
        ordered = [*new, *(card for card in cards if card not in new)]
        news = News(ordered, reminder=False, failed=request if failed else None)
    elif cards and not service.delegate and (remind_after := service.remind_after):
        began = max(card.updated_at for card in cards)
        due = any(e.event == OVERDUE and e.seq > told and e.at > began for e in lines)
        if due and began + remind_after >= since:
            news = News(cards, reminder=True)
    return news, lines[-1].seq


def _waiting(service: Service, tx: Transaction, request: Request) -> list[Action]:
    """The cards that the person may decide, in the form in which they may see them."""
    cards = [each for each in tx.actions.of_requests(request.id) if each.needs_person]
    if service.delegate:
        pending = (each for each in cards if each.status is ActionStatus.PENDING)
        return list(filter(None, (viewing.form(service, tx, each) for each in pending)))
    if delegates.named(tx, tx.requests.origin(request.id)):  # only they can answer its questions
        return [each for each in cards if each.role is not Role.QUESTION]
    return cards


def _has_failed(service: Service, tx: Transaction, request: Request) -> bool:
    """Whether it is the person's own, and they have not gone on since."""
    if not service.delegate:
        return request.needs_person
    own = tx.requests.origin(request.id) == service.delegate.name
    return own and request.status is RequestStatus.FAILED and tx.requests.is_last(request)


def _arrival(card: Action, lines: Sequence[Entry]) -> Entry:
    """The line that brought the card into the queue. A new revision of one there is no arrival."""
    own = [line for line in lines if line.action_id == card.id]
    if card.setback_at:
        return next(line for line in reversed(own) if line.at <= card.setback_at)
    moves = [line for line in own if line.event in _STATUS_AFTER]
    arrival = moves.pop()
    while moves and _STATUS_AFTER[moves[-1].event] is card.status:
        arrival = moves.pop()
    return arrival


def _cause(line: Entry, lines: Sequence[Entry]) -> Entry:
    """A move sends its siblings back in the assistant's name, in the very next lines."""
    together = [each for each in lines if each.at == line.at and each.seq <= line.seq]
    while len(together) > 1 and (together[-1].event, together[-1].by) == _SENT_BACK:
        together.pop()
    return together[-1]
