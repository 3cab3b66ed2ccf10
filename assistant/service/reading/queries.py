"""Reading requests and actions as a person should see them now.

On a narrowed service, all of it finds only what the delegate may see, in their form.
"""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from assistant.accounts.naming import MAIN
from assistant.actions import load, noun_of
from assistant.actions.cards import Card, Fact, Preview
from assistant.dates import describe_time
from assistant.errors import NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import (
    Action,
    ActionStatus,
    Caution,
    Entry,
    Page,
    Request,
    RequestStatus,
    Reversal,
)
from assistant.service import Service
from assistant.service.decisions import clashes, plans, timing
from assistant.service.delegates import redaction, viewing
from assistant.service.requests import failures, refusals
from assistant.service.requests.outcome import outcome

log = logging.getLogger(__name__)

HISTORY_AT_ONCE = 200
UNREADABLE = Caution(
    "unreadable", "This could not be read; the log says why. Reject it and ask again."
)
UNSHOWN = Preview("This card cannot be shown")
WITHHELD = Preview("Only the owner can see this card")
_CLOSINGS = [f"request.{status}" for status in RequestStatus if status.ended]
_SINCE = {
    Reversal.ASKED: "A card to take it back is open.",
    Reversal.MAYBE: "It may have been taken back since.",
    Reversal.PARTLY: "It has been partly taken back since.",
    Reversal.DONE: "It has been taken back since.",
}
_STATUS_IN_WORDS = {
    ActionStatus.PENDING: "Waiting for a decision",
    ActionStatus.APPROVED: "Approved, not yet carried out",
    ActionStatus.RUNNING: "Being carried out",
    ActionStatus.REJECTED: "Rejected, so not done",
    ActionStatus.WITHDRAWN: "Withdrawn, so not done",
    ActionStatus.EXPIRED: "Expired with no decision, so not done",
    ActionStatus.ANSWERED: "Answered",
}


@dataclass(frozen=True)
class Conversation:
    id: str
    requests: Sequence[Request]
    history: Sequence[Entry]


@dataclass(frozen=True)
class _Parts:
    """What belongs to one request."""

    actions: list[Action] = field(default_factory=list)
    remarks: list[Entry] = field(default_factory=list)


def request(service: Service, request_id: str, origin: str | None = None) -> Request:
    """With an `origin`, here and below, only what that origin has asked for is found."""
    with service.ledger.read() as tx:
        return with_actions(service, tx, [tx.requests.get(request_id, _of(service, origin))])[0]


def requests(
    service: Service,
    thread_id: str | None = None,
    status: RequestStatus | None = None,
    cursor: int | None = None,
    limit: int = 50,
    origin: str | None = None,
) -> Page[Request]:
    origin = _of(service, origin)
    with service.ledger.read() as tx:
        page = tx.requests.page(cursor, limit, thread_id=thread_id, status=status, origin=origin)
        return Page(with_actions(service, tx, page.items), page.next)


def outcomes(service: Service, tx: Transaction, request_ids: Collection[str]) -> dict[str, str]:
    """By id, of those requests that are still kept."""
    found = with_actions(service, tx, _own(service, tx, tx.requests.named(request_ids)))
    return {request.id: outcome(request) for request in found}


def conversation(service: Service, thread_id: str) -> Conversation:
    with service.ledger.read() as tx:
        found = _own(service, tx, tx.requests.of_thread(thread_id))
        if not found:
            raise NotFound(f"There is no conversation {thread_id!r}. Check the address.")
        history, found = tx.history.of_thread(thread_id), with_actions(service, tx, found)
        return Conversation(thread_id, found, _lines(service, history, found))


def action(service: Service, action_id: str, origin: str | None = None) -> Action:
    with service.ledger.read() as tx:
        found = tx.actions.get(action_id)
        if service.delegate:
            exists = bool(viewing.found(service, tx, [found]))
        else:
            exists = origin is None or origin == tx.requests.origin(found.request_id)
        if not exists:
            raise NotFound(f"There is no action {action_id!r}. Check the id.")
        return _shown(service, tx, [found])[0]


def actions(
    service: Service,
    statuses: Collection[ActionStatus] = (),
    cursor: int | None = None,
    limit: int = 50,
    origin: str | None = None,
) -> Page[Action]:
    with service.ledger.read() as tx:
        if service.delegate:
            page = viewing.listed(service, tx, statuses, cursor, limit)
        else:
            page = tx.actions.page(statuses, cursor, limit, origin)
        return Page(_shown(service, tx, page.items), page.next)


def waiting(service: Service, cursor: int | None = None, limit: int = 50) -> Page[Action]:
    """The actions that need the person, newest first."""
    with service.ledger.read() as tx:
        page = stored_waiting(service, tx, cursor, limit)
        return Page(_shown(service, tx, page.items), page.next)


def stored_waiting(
    service: Service, tx: Transaction, cursor: int | None, limit: int
) -> Page[Action]:
    """As they are stored, and so not for showing."""
    if service.delegate:
        return viewing.waiting(service, tx, cursor, limit)
    return tx.actions.waiting(cursor, limit)


def waiting_count(service: Service) -> int:
    with service.ledger.read() as tx:
        if service.delegate:
            return viewing.count_waiting(service, tx)
        return tx.actions.count_waiting() + failures.count(tx)


def failed(service: Service, limit: int) -> list[Request]:
    """The requests that the queue holds because they failed, newest first."""
    with service.ledger.read() as tx:
        return [] if service.delegate else with_actions(service, tx, failures.waiting(tx, limit))


def card(service: Service, action: Action) -> Card:
    """An action that cannot be read gets a card too, or it would take a whole list with it."""
    if service.delegate and redaction.is_withheld(action):
        return Card(noun_of(action.tool), WITHHELD, ())
    try:
        plain = load(action, service.now()).card(service.now())
    except Exception:
        log.exception("card.unreadable", extra=action.ids)
        return Card(noun_of(action.tool), UNSHOWN, ())
    names = accounts_of(service, action)
    if not names or (names == [MAIN] and not service.accounts.several):
        return plain
    fact = Fact("Accounts" if names[1:] else "Account", ", ".join(names))
    return replace(plain, preview=replace(plain.preview, facts=(fact, *plain.preview.facts)))


def accounts_of(service: Service, action: Action) -> list[str]:
    """The account by which it goes, or else those whose mail or contacts it changes."""
    effect = action.effect
    if effect.terms.get("account") in effect.accounts:
        return [effect.terms["account"]]
    if effect.accounts:
        return sorted(effect.accounts, key=lambda name: name != MAIN)
    with suppress(Exception):  # it is from a time with one account, and may be unreadable
        return load(action, service.now()).acts_in(service.accounts)[:1]
    return []


def summary(service: Service, action: Action) -> str:
    """Where an action stands, in one line that no model had a hand in."""
    if action.receipt:
        line = action.receipt.summary
    else:
        headline = " ".join(card(service, action).headline.split())
        status = _STATUS_IN_WORDS.get(action.status) or action.status.capitalize()
        if action.later and action.due_at:
            status = f"Approved, and set for {describe_time(service.local(action.due_at))}"
        line = f"{status.removesuffix(', so not done') if action.doubt else status}: {headline}."
    if action.reversal:
        line += f" {_SINCE[action.reversal]}"
    return f"{line} {action.doubt.message}" if action.doubt else line


def history(service: Service, after: int = 0) -> Iterator[Entry]:
    """Oldest first, read in parts so that a slow reader holds no transaction open.

    The line that ends a request gets the outcome, as that is now.
    """
    while True:
        with service.ledger.read() as tx:
            entries = tx.history.after(after, HISTORY_AT_ONCE)
            closing = {e.seq: e.request_id for e in entries if e.event in _CLOSINGS}
            known = outcomes(service, tx, set(closing.values()))
            shown = entries
            if service.delegate:
                own = _own(service, tx, tx.requests.named({e.request_id for e in entries}))
                shown = _lines(service, entries, with_actions(service, tx, own))
        if not entries:
            return
        for entry in shown:
            told = {"outcome": known[entry.request_id]} if entry.seq in closing else {}
            yield replace(entry, detail={**told, **entry.detail})
        after = entries[-1].seq


def with_actions(service: Service, tx: Transaction, found: Sequence[Request]) -> list[Request]:
    """For a delegate, another's request is blank, and has only the cards that they find."""
    grouped = _by_request(tx, [request.id for request in found])
    if service.delegate:
        return [_for_delegate(service, tx, each, grouped[each.id]) for each in found]
    return [
        replace(
            request,
            actions=tuple(_with_notices(service, each, parts) for each in parts.actions),
            remarks=tuple(parts.remarks),
        )
        for request, parts in zip(found, grouped.values(), strict=True)
    ]


def as_of_now(service: Service, action: Action) -> Action:
    """Add the warnings that hold only for the moment. A delegate gets it in their form."""
    if action.status is not ActionStatus.PENDING and not service.delegate:
        return action
    with service.ledger.read() as tx:
        stored = tx.actions.find(action.id) if service.delegate else None
        # It may be in their form already, from which no warning can be worked out.
        if stored and (stored.status, stored.revision) == (action.status, action.revision):
            action = stored
        return _shown(service, tx, [action])[0]


def _of(service: Service, origin: str | None) -> str | None:
    return service.delegate.name if service.delegate else origin


def _own(service: Service, tx: Transaction, found: list[Request]) -> list[Request]:
    if not service.delegate:
        return found
    return [each for each in found if viewing.is_own(service, tx, each.id)]


def _lines(service: Service, entries: list[Entry], own: Sequence[Request]) -> list[Entry]:
    if not service.delegate:
        return entries
    ids, cards = {each.id for each in own}, (card for each in own for card in each.actions)
    return viewing.lines(service, (each for each in entries if each.request_id in ids), cards)


def _for_delegate(service: Service, tx: Transaction, request: Request, parts: _Parts) -> Request:
    noticed = [
        _with_notices(service, it, parts) for it in viewing.found(service, tx, parts.actions)
    ]
    cards = tuple(viewing.in_form(service, tx, noticed, parts.actions))
    if not viewing.is_own(service, tx, request.id):
        return replace(redaction.anothers_request(request), actions=cards, remarks=())
    remarks = tuple(viewing.lines(service, parts.remarks, cards))
    return replace(redaction.own_request(request), actions=cards, remarks=remarks)


def _shown(service: Service, tx: Transaction, stored: Sequence[Action]) -> list[Action]:
    grouped = _by_request(tx, [action.request_id for action in stored])
    noticed = [_with_notices(service, each, grouped[each.request_id]) for each in stored]
    if not service.delegate:
        return noticed
    plans = (each for parts in grouped.values() for each in parts.actions)
    return viewing.in_form(service, tx, noticed, plans)


def _by_request(tx: Transaction, request_ids: Iterable[str]) -> dict[str, _Parts]:
    grouped = {request_id: _Parts() for request_id in request_ids}
    for action in tx.actions.of_requests(*grouped):
        grouped[action.request_id].actions.append(action)
    for entry in tx.history.remarks(grouped):
        grouped[entry.request_id].remarks.append(entry)
    return grouped


def _with_notices(service: Service, action: Action, parts: _Parts) -> Action:
    if action.status is not ActionStatus.PENDING:
        return action
    now, owner = service.now(), service.whole.accounts.owner
    try:
        action = clashes.within_plan(service, action, parts.actions)
        found = [*load(action, now).notices(owner, now), *timing.notices(action, now)]
        found += plans.notices(action, parts.actions)
    except Exception:  # it must not take the other actions of a list with it
        log.exception("action.unreadable", extra=action.ids)
        found = [UNREADABLE]
    if action.role.in_plan:
        found += refusals.warnings(refusals.unresolved(parts.remarks))
    warnings = dict.fromkeys([*action.effect.warnings, *found])
    return replace(action, effect=replace(action.effect, warnings=tuple(warnings)))
