"""Triage's own thread. It takes one step at a time, under one lease for all workers."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import sqlalchemy as sa

from assistant.features.triage import (
    PATH,
    Sorter,
    allowance,
    drafts,
    entries,
    store,
    telling,
    verdicts,
)
from assistant.features.triage.entries import Stage
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.origins import TRIAGE
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import requests
from assistant.service import Service

LEASE = "triage"

Step = Callable[[Lease], None]


def work(service: Service, sorter: Sorter) -> None:
    """Safe to call at any time, from any number of workers. Call it again a moment later.

    While anyone else's request is under way, each call takes one step only.
    """
    with service.ledger.read() as tx:
        if tx.leases.is_held(LEASE) or not _next(service, sorter, tx):
            return
    with service.ledger.hold(LEASE) as lease, suppress(LeaseLost):
        first = True
        while lease:
            with service.ledger.read() as tx:
                step = _next(service, sorter, tx) if first or not _others_wait(tx) else None
            if step is None:
                return
            step(lease)
            first = False


def _next(service: Service, sorter: Sorter, tx: Transaction) -> Step | None:
    if drafts.moved_on(tx):
        return partial(_follow_drafts, service)
    state = store.state(tx)
    first = partial(entries.oldest, tx, limit=1)
    to_draft, drafting = first(entries.at(Stage.TO_DRAFT)), first(entries.at(Stage.DRAFTING))
    personal, room = first(entries.UNSORTED_PERSONAL), allowance.now(tx)
    unsorted = personal or first(entries.UNSORTED_BULK)
    has_room = room.for_verdict if personal else room.for_bulk
    can_sort = bool(unsorted) and has_room and not state.problem
    if telling.is_due(tx, more_to_come=can_sort):
        return partial(_tell, service)
    # One draft at a time leaves the workers and the model free for the owner.
    if to_draft and room.for_draft and not (drafting or state.problem):
        return partial(drafts.start, service, entry=to_draft[0])
    if can_sort:
        return partial(verdicts.give, service, sorter, entry=unsorted[0])
    if (unsorted or to_draft) and not (drafting or state.problem):
        key = f"triage-cap:{service.local(tx.now).date()}"
        if not tx.connection.scalar(sa.select(sa.exists().where(bulletins.bulletins.c.key == key))):
            return partial(_tell_of_cap, service, key)
    return None


def _follow_drafts(service: Service, lease: Lease) -> None:
    with service.write(lease) as tx:
        for entry in drafts.moved_on(tx):
            drafts.follow(tx, entry)


def _tell(service: Service, lease: Lease) -> None:
    with service.write(lease) as tx:
        telling.tell(tx)


def _tell_of_cap(service: Service, key: str, lease: Lease) -> None:
    text = (
        "Mail waits for its turn, and none is skipped. Lists and notices wait once half of the cap "
        "is used. Raise the cap to go faster."
    )
    with service.write(lease) as tx:
        bulletins.post(tx, key, "Triage has reached its hourly cap", text, PATH)


def _others_wait(tx: Transaction) -> bool:
    under_way = requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING])
    others = sa.exists().where(under_way, requests.c.origin != TRIAGE.name)
    return bool(tx.connection.scalar(sa.select(others)))
