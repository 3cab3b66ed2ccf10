"""Who asked for an action, who edited it and who decided it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from assistant.access.tokens import OWNER_NAME
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Entry
from assistant.service import Service

_DECISIONS = ("action.approved", "action.rejected", "action.answered")


@dataclass
class People:
    """Of one request."""

    asker: Actor | None = None
    # By action. Only a decision that still stands counts.
    deciders: dict[str, Actor] = field(default_factory=dict)
    editors: dict[str, list[Actor]] = field(default_factory=dict)


def behind(tx: Transaction, request_ids: Collection[str]) -> dict[str, People]:
    found: dict[str, People] = defaultdict(People)
    last_event: dict[str, str] = {}  # by action
    for entry in tx.history.of_requests(request_ids):
        people = found[entry.request_id]
        if entry.event == "request.submitted":
            people.asker = entry.by
        if not (card := entry.action_id):
            continue
        if entry.event == "action.pending" or _sends_again(entry, last_event.get(card)):
            people.deciders.pop(card, None)
        if entry.event in _DECISIONS:
            people.deciders.setdefault(card, entry.by)  # a next try decides nothing
        # A card that is proposed again keeps the words that delegates put into the one before.
        earlier = people.editors.get(entry.detail.get("follows", ""), [])
        if editors := [it for it in earlier if it.is_delegate] + [entry.by] * _is_edit(entry):
            people.editors.setdefault(card, []).extend(editors)
        last_event[card] = entry.event
    return found


def _sends_again(entry: Entry, event_before: str | None) -> bool:
    """Unlike the word that it did arrive, *Send again* is a new approval."""
    reopens = entry.event == "action.approved" and entry.detail.get("was") == "unknown"
    return reopens and is_person(entry.by) and event_before != "action.confirmed"


def _is_edit(entry: Entry) -> bool:
    """The owner knows of a time that they have set, but not of one that a delegate has."""
    changed = set(entry.detail.get("changes", ()))
    return is_person(entry.by) and bool(changed if entry.by.is_delegate else changed - {"send_at"})


def of_requests(service: Service, request_ids: Collection[str]) -> dict[str, People]:
    with service.ledger.read() as tx:
        return behind(tx, request_ids)


def of_request(service: Service, request_id: str) -> People:
    return of_requests(service, [request_id])[request_id]


def is_person(actor: Actor) -> bool:
    """The owner or a delegate, as against a program, a rule or background work."""
    return actor.is_delegate or (actor.name == OWNER_NAME and actor.via != "restore")


def is_reader(service: Service, actor: Actor | None) -> bool:
    """Whether it is the person for whom this service reads."""
    reader = service.delegate.name if service.delegate else OWNER_NAME
    return bool(actor and actor.name == reader)


def name_of(service: Service, actor: Actor | None) -> str | None:
    """A delegate is told no name but their own and `owner`."""
    if not actor or (service.delegate and actor.name not in (OWNER_NAME, service.delegate.name)):
        return None
    return actor.name
