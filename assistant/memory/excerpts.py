"""Reading a part of a thread, so that a turn costs no more as the thread grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import model_calls
from assistant.ledger.records import Action, ActionStatus, Request, RequestStatus
from assistant.ledger.tables import actions, requests

REQUESTS_AT_ONCE = 25


@dataclass(frozen=True)
class Excerpt:
    """The requests of a thread that lie between two others, which are given by their seq."""

    thread_id: str
    after: int
    before: int

    def count(self, tx: Transaction) -> int:
        return tx.connection.execute(sa.select(sa.func.count()).where(self._within)).scalar_one()

    def pages(self, tx: Transaction, *, newest_first: bool) -> Iterator[Sequence[Request]]:
        """Each is read only when it is asked for."""
        order = requests.c.seq.desc() if newest_first else requests.c.seq.asc()
        query = sa.select(requests.c.id).where(self._within).order_by(order).limit(REQUESTS_AT_ONCE)
        read = 0
        while ids := tx.connection.scalars(query.offset(read)).all():
            yield sorted(tx.requests.named(ids), key=lambda each: each.seq, reverse=newest_first)
            read += len(ids)

    def latest_actions(self, tx: Transaction) -> Iterator[Action]:
        """Those that are still open, then the rest by when they last changed."""
        ended = actions.c.status.in_([status for status in ActionStatus if status.ended])
        query = (
            sa.select(actions.c.id)
            .join(requests, requests.c.id == actions.c.request_id)
            .where(self._within)
            .order_by(ended, actions.c.updated_at.desc(), actions.c.seq.desc())
        )
        return map(tx.actions.get, tx.connection.scalars(query).all())

    @property
    def _within(self) -> sa.ColumnElement[bool]:
        between = requests.c.seq.between(self.after + 1, self.before - 1)
        return (requests.c.thread_id == self.thread_id) & between


def tools_called(tx: Transaction, thread_id: str) -> set[str]:
    query = (
        sa.select(model_calls.c.tools)
        .join(requests, requests.c.id == model_calls.c.request_id)
        .where(requests.c.thread_id == thread_id)
    )
    return {name for names in tx.connection.scalars(query) for name in names or ()}


def having(tx: Transaction, thread_id: str, *statuses: RequestStatus) -> list[Request]:
    """Oldest first."""
    query = sa.select(requests.c.id).where(
        requests.c.thread_id == thread_id, requests.c.status.in_(statuses)
    )
    return tx.requests.named(tx.connection.scalars(query).all())
