"""The queue: what waits for the person, what is about to happen, and what just did."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Request, Role
from assistant.service import Service
from assistant.service.delegates import authority, redaction, viewing
from assistant.service.reading import people, queries
from assistant.service.reading.bulletins import with_runs
from assistant.service.requests import failures

CARDS_PER_PAGE = 50
RECENT_REQUESTS = 5
BULLETINS_SHOWN = 20


@dataclass(frozen=True)
class Plan:
    """A request with its actions, and who is behind them."""

    request: Request
    asker: Actor | None
    deciders: Mapping[str, Actor]  # by action, of those whose last decision still stands
    editors: Mapping[str, Sequence[Actor]] = field(default_factory=dict)  # by action

    @property
    def actions(self) -> list[Action]:
        """Events first, as they are carried out."""
        return sorted(self.request.actions, key=lambda action: action.role is not Role.EVENT)

    def holder_of(self, action: Action) -> Action | None:
        """The event for which this waits, if that in turn waits for the person."""
        return next((each for each in action.awaited(self.actions) if each.needs_person), None)

    def held_by(self, event: Action) -> list[Action]:
        plan = self.actions
        return [each for each in plan if event.id in (it.id for it in each.awaited(plan))]

    def cards(self) -> list[Action]:
        """Those that the queue shows whole: they need the person, or are held by one that does."""
        waiting = (each for each in self.actions if each.needs_person or self.holder_of(each))
        return [each for each in waiting if not redaction.is_withheld(each)]

    @property
    def approvable(self) -> list[Action]:
        return [
            action
            for action in self.actions
            if action.status is ActionStatus.PENDING
            and action.role.in_plan
            and not redaction.is_withheld(action)
            and queries.UNREADABLE not in action.effect.warnings
        ]


@dataclass(frozen=True)
class Inbox:
    failed: Sequence[Request]
    waiting: Sequence[Plan]
    next: int | None
    outgoing: Sequence[Action]  # approved, and still in time to be undone
    later: Sequence[tuple[Action, Plan]]
    recent: Sequence[Request]
    newest_bulletins: Sequence[bulletins.Bulletin]
    bulletin_count: int

    def after(self, *decided: Action) -> str:
        """The id of the card to turn to once these are decided, if one is left."""
        gone = {action.id for action in decided}
        cards = [a.id for plan in self.waiting for a in plan.cards() if a.needs_person]
        place = next((index for index, card in enumerate(cards) if card in gone), 0)
        nearest = [*cards[place:], *reversed(cards[:place])]
        return next((card for card in nearest if card not in gone), "")


def inbox(service: Service, cursor: int | None = None) -> Inbox:
    """A delegate's has no failed requests and no bulletins, which are the owner's."""
    with service.ledger.read() as tx:
        page = queries.stored_waiting(service, tx, cursor, CARDS_PER_PAGE)
        waiting = _plans(service, tx, {action.request_id for action in page.items})
        shown = {action.id for plan in waiting.values() for action in plan.cards()}
        approved = [
            each for each in _approved(service, tx) if each.id not in shown and not each.stuck
        ]
        later = sorted((a for a in approved if a.later), key=lambda a: a.due_at or tx.now)
        planned = _plans(service, tx, {action.request_id for action in later})
        failed = [] if cursor or service.delegate else failures.waiting(tx, CARDS_PER_PAGE)
        above = {*waiting, *(request.id for request in failed)}
        if service.delegate:
            latest = viewing.latest_requests(service, tx, len(above) + RECENT_REQUESTS)
        else:
            latest = tx.history.latest_requests()
        touched = [each for each in latest if each not in above]
        newest = [] if service.delegate else bulletins.newest(tx, BULLETINS_SHOWN)
        recent = tx.requests.named(touched[:RECENT_REQUESTS])
        recent.sort(key=lambda request: touched.index(request.id))
        return Inbox(
            failed=queries.with_actions(service, tx, failed),
            waiting=list(reversed(waiting.values())),
            next=page.next,
            outgoing=[action for action in approved if not action.later],
            later=[(action, planned[action.request_id]) for action in later],
            recent=queries.with_actions(service, tx, recent),
            newest_bulletins=with_runs(service, tx, newest),
            bulletin_count=0 if service.delegate else bulletins.count(tx),
        )


def _approved(service: Service, tx: Transaction) -> list[Action]:
    stored = tx.actions.having(ActionStatus.APPROVED)
    if not service.delegate:
        return stored
    return [
        it for each in viewing.found(service, tx, stored) if (it := viewing.form(service, tx, each))
    ]


def dismiss(service: Service, first: int, last: int) -> None:
    """Bulletins go by number, so that dismissing all of them spares one that has just come."""
    authority.owner_only(service)
    with service.write() as tx:
        bulletins.dismiss(tx, bulletins.bulletins.c.seq.between(first, last))


def plans(service: Service, request_ids: Collection[str]) -> list[Plan]:
    """Oldest first."""
    with service.ledger.read() as tx:
        return list(_plans(service, tx, request_ids).values())


def _plans(service: Service, tx: Transaction, request_ids: Collection[str]) -> dict[str, Plan]:
    behind = people.behind(tx, request_ids)
    askers = {request_id: it.asker for request_id, it in behind.items() if it.asker}
    deciders = {card: by for it in behind.values() for card, by in it.deciders.items()}
    editors = {card: by for it in behind.values() for card, by in it.editors.items()}
    found = queries.with_actions(service, tx, tx.requests.named(request_ids))
    if delegate := service.delegate:
        found = [it for it in found if it.actions or viewing.is_own(service, tx, it.id)]
        cards = {each.id for request in found for each in request.actions}
        named = partial(redaction.actor, service, delegate)
        askers = {request_id: named(by) for request_id, by in askers.items()}
        deciders = {card: named(by) for card, by in deciders.items() if card in cards}
        editors = {card: [*map(named, by)] for card, by in editors.items() if card in cards}
    return {it.id: Plan(it, askers.get(it.id), deciders, editors) for it in found}
