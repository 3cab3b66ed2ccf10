"""One origin's requests, by when something last happened to each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.ledger.action_rows import NEEDS_PERSON
from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, Page, Request, RequestStatus
from assistant.ledger.tables import actions, history, requests
from assistant.service import Service
from assistant.service.reading import queries

READ_AT_ONCE = 200
MAX_REMEMBERED = 100_000

_earlier = history.alias()
_LAST_LINE = sa.select(sa.func.max(_earlier.c.seq)).where(_earlier.c.request_id == requests.c.id)
_LATEST_FIRST = (
    sa.select(requests.c.id, requests.c.idempotency_key, history.c.seq, history.c.at)
    .add_columns(requests.c.backed_up_at)
    .join_from(requests, history, history.c.seq == _LAST_LINE.scalar_subquery())
    .order_by(history.c.seq.desc())
)
_UNFINISHED = sa.or_(
    requests.c.status.in_([each for each in RequestStatus if not each.ended]),
    requests.c.id.in_(
        sa.select(actions.c.request_id).where(
            actions.c.status.in_([each for each in ActionStatus if not each.ended]) | NEEDS_PERSON
        )
    ),
)


@dataclass(frozen=True)
class Activity:
    request: Request
    idempotency_key: str | None
    seq: int  # of the last line of its history
    at: datetime


@dataclass(frozen=True)
class Wanted:
    origin: str
    thread_id: str | None = None
    since: datetime | None = None
    unfinished: bool = False  # only those with anything that has not ended, or is in the queue
    state: str | None = None


class States:
    """The states of requests. To count those in one state would mean reading them all each time.

    A request that is over changes only with a new line in its history, or by being restored. So
    its state is remembered until then.
    """

    def __init__(self, state_of: Callable[[Request], str]) -> None:
        self._state_of = state_of
        self._known: dict[tuple[object, ...], str] = {}

    def of(self, service: Service, tx: Transaction, rows: Sequence[Any]) -> list[str | None]:
        if len(self._known) > MAX_REMEMBERED:
            self._known = {}
        keys = {row.id: (row.id, row.seq, row.backed_up_at) for row in rows}
        states = {request_id: self._known.get(key) for request_id, key in keys.items()}
        for found in _read(service, tx, [row for row in rows if states[row.id] is None]):
            request = found.request
            states[request.id] = state = self._state_of(request)
            settled = all(it.status.ended and not it.needs_person for it in request.actions)
            if settled and request.status.ended:
                self._known[keys[request.id]] = state
        return list(states.values())


def of_request(service: Service, request_id: str, origin: str) -> Activity:
    query = _LATEST_FIRST.where(requests.c.origin == origin, requests.c.id == request_id)
    with service.ledger.read() as tx:
        for found in _read(service, tx, tx.connection.execute(query).all()):
            return found
    raise NotFound(f"There is no request {request_id!r}. Check the id.")


def latest(
    service: Service, wanted: Wanted, states: States, cursor: int | None, limit: int
) -> tuple[Page[Activity], int]:
    """A page, and how many there are on all pages."""
    query = _LATEST_FIRST.where(requests.c.origin == wanted.origin)
    if wanted.thread_id:
        query = query.where(requests.c.thread_id == wanted.thread_id)
    if wanted.since:
        query = query.where(history.c.at >= wanted.since)
    if wanted.unfinished:
        query = query.where(_UNFINISHED)
    with service.ledger.read() as tx:
        rows = tx.connection.execute(query).all()
        if wanted.state:
            found = zip(rows, states.of(service, tx, rows), strict=True)
            rows = [row for row, state in found if state == wanted.state]
        left = [row for row in rows if cursor is None or row.seq < cursor]
        items = list(_read(service, tx, left[:limit]))
    return Page(items, left[limit - 1].seq if len(left) > limit else None), len(rows)


def _read(service: Service, tx: Transaction, rows: Sequence[Any]) -> Iterator[Activity]:
    for start in range(0, len(rows), READ_AT_ONCE):
        part = rows[start : start + READ_AT_ONCE]
        stored = tx.requests.named([row.id for row in part])
        found = {each.id: each for each in queries.with_actions(service, tx, stored)}
        for row in part:
            if row.id in found:
                yield Activity(found[row.id], row.idempotency_key, row.seq, row.at)
