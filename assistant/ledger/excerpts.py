"""Reading a part of a thread, so that a turn costs no more as the thread grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import model_calls
from assistant.ledger.records import Action, ActionStatus, Request
from assistant.ledger.tables import actions, requests

REQUESTS_AT_ONCE = 25

_IN_THREAD = requests.c.thread_id == sa.bindparam("thread_id")
_WITHIN = (
    _IN_THREAD,
    requests.c.seq > sa.bindparam("after"),
    requests.c.seq < sa.bindparam("before"),
)
_SOME = (
    sa.select(requests.c.id)
    .where(*_WITHIN)
    .limit(REQUESTS_AT_ONCE)
    .offset(sa.bindparam("read", type_=sa.Integer))
)
_ENDED = actions.c.status.in_([status for status in ActionStatus if status.ended])

_COUNT = sa.select(sa.func.count()).where(*_WITHIN)
_OLDEST = _SOME.order_by(requests.c.seq)
_NEWEST = _SOME.order_by(requests.c.seq.desc())
_LATEST_ACTIONS = (
    sa.select(actions.c.id)
    .join(requests, requests.c.id == actions.c.request_id)
    .where(*_WITHIN)
    .order_by(_ENDED, actions.c.updated_at.desc(), actions.c.seq.desc())
)
_TOOLS = (
    sa.select(model_calls.c.tools)
    .join(requests, requests.c.id == model_calls.c.request_id)
    .where(_IN_THREAD)
)


@dataclass(frozen=True)
class Excerpt:
    """The requests of a thread that lie between two others, which are given by their seq."""

    thread_id: str
    after: int
    before: int

    def count(self, tx: Transaction) -> int:
        return tx.connection.execute(_COUNT, vars(self)).scalar_one()

    def pages(self, tx: Transaction, *, newest_first: bool) -> Iterator[Sequence[Request]]:
        """Each is read only when it is asked for."""
        query = _NEWEST if newest_first else _OLDEST
        read = 0
        while ids := tx.connection.scalars(query, {"read": read, **vars(self)}).all():
            yield sorted(tx.requests.named(ids), key=lambda each: each.seq, reverse=newest_first)
            read += len(ids)

    def latest_actions(self, tx: Transaction) -> Iterator[Action]:
        """Those that are still open, then the rest by when they last changed."""
        return map(tx.actions.get, tx.connection.scalars(_LATEST_ACTIONS, vars(self)).all())


def tools_called(tx: Transaction, thread_id: str) -> set[str]:
    called = tx.connection.scalars(_TOOLS, {"thread_id": thread_id})
    return {name for names in called for name in names or ()}
