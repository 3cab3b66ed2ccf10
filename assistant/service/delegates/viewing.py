"""Which cards and requests a delegate finds. All here takes a narrowed service.

They find the covered cards that wait or that they have had a hand in, and their own requests.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import sqlalchemy as sa

from assistant.access.delegates import Delegate
from assistant.ledger.action_rows import NEEDS_PERSON
from assistant.ledger.database import Transaction
from assistant.ledger.history import LATE_RECEIPT
from assistant.ledger.records import Action, ActionStatus, Entry, Page
from assistant.ledger.tables import actions, history, requests
from assistant.service import Service
from assistant.service.delegates import coverage, redaction


def delegate_of(service: Service) -> Delegate:
    assert service.delegate, "This takes a narrowed service."
    return service.delegate


def form(service: Service, tx: Transaction, action: Action) -> Action | None:
    """A stored card as the delegate may see it, or None if their grant does not cover it."""
    if not covers(service, tx, action):
        return None
    return in_form(service, tx, [action], tx.actions.of_requests(action.request_id))[0]


def covers(service: Service, tx: Transaction, action: Action) -> bool:
    is_blank = redaction.is_withheld(action)  # nothing is left in it that could be outside
    return not is_blank and coverage.covers_action(service, tx, delegate_of(service), action)


def is_own(service: Service, tx: Transaction, request_id: str) -> bool:
    return tx.requests.origin(request_id) == delegate_of(service).name


def found(service: Service, tx: Transaction, cards: Sequence[Action]) -> list[Action]:
    """Those of the stored cards that exist for the delegate."""
    own = {it for it in {each.request_id for each in cards} if is_own(service, tx, it)}
    touched = _own_words(service, tx, cards)
    return [
        each
        for each in cards
        if each.request_id in own
        or ((each.needs_person or each.id in touched) and covers(service, tx, each))
    ]


def in_form(
    service: Service, tx: Transaction, cards: Sequence[Action], plans: Iterable[Action]
) -> list[Action]:
    """For cards that were `found`. `plans` has the stored cards of their requests."""
    grant, words = delegate_of(service).grant, _own_words(service, tx, cards)
    siblings: dict[str, list[Action]] = defaultdict(list)
    for each in plans:
        if covers(service, tx, each):
            siblings[each.request_id].append(each)
    return [
        redaction.card(grant, each, siblings[each.request_id], words.get(each.id, ()))
        if covers(service, tx, each)
        else redaction.status_only(each)
        for each in cards
    ]


def lines(service: Service, entries: Iterable[Entry], cards: Iterable[Action]) -> list[Entry]:
    """Of the delegate's own requests, whose `cards` are in their form."""
    withheld = {each.id for each in cards if redaction.is_withheld(each)}
    told = (
        redaction.line(service, delegate_of(service), each, withheld=each.action_id in withheld)
        for each in entries
        # An outcome would look into the card to weigh such a receipt.
        if not (each.event == LATE_RECEIPT and each.action_id in withheld)
    )
    return list(filter(None, told))


def listed(
    service: Service,
    tx: Transaction,
    statuses: Collection[ActionStatus],
    cursor: int | None,
    limit: int,
) -> Page[Action]:
    """The stored cards that exist for the delegate, newest first."""
    name = delegate_of(service).name
    # This only spares reading the owner's past. `found` is the rule.
    likely = sa.union(
        sa.select(actions.c.id).where(NEEDS_PERSON),
        sa.select(history.c.action_id).where(history.c.actor == name),
        sa.select(actions.c.id).join(requests).where(requests.c.origin == name),
    )
    query = sa.select(actions.c.seq, actions.c.id).where(actions.c.id.in_(likely))
    query = query.where(actions.c.status.in_(statuses)) if statuses else query

    def read(cursor: int | None, limit: int) -> Page[Action]:
        older = query if cursor is None else query.where(actions.c.seq < cursor)
        rows = tx.connection.execute(older.order_by(actions.c.seq.desc()).limit(limit)).all()
        cards = [tx.actions.get(row.id) for row in rows]
        return Page(cards, rows[-1].seq if len(rows) == limit else None)

    return _page(read, partial(found, service, tx), cursor, limit)


def latest_requests(service: Service, tx: Transaction, limit: int) -> list[str]:
    """The ids of their own, by what has last happened to them."""
    own = sa.select(requests.c.id).where(requests.c.origin == delegate_of(service).name)
    query = sa.select(history.c.request_id).where(history.c.request_id.in_(own))
    query = query.group_by(history.c.request_id).order_by(sa.func.max(history.c.seq).desc())
    return list(tx.connection.scalars(query.limit(limit)))


def waiting(service: Service, tx: Transaction, cursor: int | None, limit: int) -> Page[Action]:
    """The stored cards that need a person, and that the delegate may decide."""

    def covered(cards: Sequence[Action]) -> list[Action]:
        return [each for each in cards if covers(service, tx, each)]

    return _page(tx.actions.waiting, covered, cursor, limit)


def all_waiting(service: Service, tx: Transaction) -> list[Action]:
    return [each for each in tx.actions.all_waiting() if covers(service, tx, each)]


def count_waiting(service: Service, tx: Transaction) -> int:
    return len(all_waiting(service, tx))


def _page(
    read: Callable[[int | None, int], Page[Action]],
    keep: Callable[[Sequence[Action]], list[Action]],
    cursor: int | None,
    limit: int,
) -> Page[Action]:
    """A full page of what is kept. There is a next one only if a card is on it."""
    kept: list[Action] = []
    while len(kept) <= limit:
        batch = read(cursor, limit + 1)
        kept += keep(batch.items)
        if (cursor := batch.next) is None:
            break
    return Page(kept[:limit], kept[limit - 1].seq if len(kept) > limit else None)


def _own_words(
    service: Service, tx: Transaction, cards: Collection[Action]
) -> dict[str, list[str]]:
    """By each card that the delegate has had a hand in, what they have written about it."""
    query = sa.select(history.c.action_id, history.c.detail).where(
        history.c.action_id.in_([each.id for each in cards]),
        history.c.actor == delegate_of(service).name,
    )
    words: dict[str, list[str]] = defaultdict(list)
    for action_id, detail in tx.connection.execute(query):
        words[action_id].append(detail.get("message", ""))
    return dict(words)
