"""Threads, and which of them have work waiting."""

from datetime import timedelta
from typing import cast

import sqlalchemy as sa

from assistant.ledger.records import new_id
from assistant.ledger.statement import Statement
from assistant.ledger.store import Store
from assistant.ledger.tables import Moment, leases, threads

_THE_ONE = threads.c.id == sa.bindparam("thread")
_NOW = sa.bindparam("now", type_=Moment())
_MARKED = threads.c.due_at.is_not(None)
_HELD = sa.exists().where(leases.c.name == threads.c.id, leases.c.expires_at > _NOW)

_ORIGIN = Statement(sa.select(threads.c.origin).where(_THE_ONE))
_AGENT = Statement(sa.select(threads.c.agent).where(_THE_ONE))
_PRIVATE = Statement(sa.select(threads.c.private).where(_THE_ONE))
_MARKS = Statement(sa.select(threads.c.marks).where(_THE_ONE, _MARKED))
_DUE = Statement(
    sa.select(threads.c.id)
    .where(threads.c.due_at <= _NOW, ~_HELD)
    .order_by(threads.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_ADD = Statement(threads.insert())
_UPDATE = Statement(threads.update().where(_THE_ONE))
_MARK = Statement(threads.update().where(_THE_ONE).values(marks=threads.c.marks + 1))
_HASTEN = Statement(threads.update().where(_THE_ONE, threads.c.due_at > _NOW))
_CLEAR = Statement(threads.update().where(_THE_ONE, threads.c.marks == sa.bindparam("seen")))
_POSTPONE = Statement(threads.update().where(threads.c.id.in_(sa.bindparam("ids")), _MARKED))


class Threads(Store):
    def add(self, origin: str, *, private: bool = False) -> str:
        thread_id = new_id("thr")
        _ADD.run(self.connection, id=thread_id, origin=origin, marks=0, private=private)
        return thread_id

    def origin(self, thread_id: str) -> str | None:
        return cast(str | None, _ORIGIN.scalar(self.connection, thread=thread_id))

    def agent(self, thread_id: str) -> str | None:
        """Who reads the thread's next message. None stands for the supervisor."""
        return cast(str | None, _AGENT.scalar(self.connection, thread=thread_id))

    def hand_to(self, thread_id: str, agent: str | None) -> None:
        _UPDATE.run(self.connection, thread=thread_id, agent=agent)

    def is_private(self, thread_id: str) -> bool:
        """Whether its agents have seen any of the owner's mail, events or contacts."""
        return bool(_PRIVATE.scalar(self.connection, thread=thread_id))

    def make_private(self, thread_id: str) -> None:
        _UPDATE.run(self.connection, thread=thread_id, private=True)

    def mark(self, thread_id: str, wait: timedelta = timedelta()) -> None:
        """Record that the thread has work. The mark outlives any lost wake-up."""
        _MARK.run(self.connection, thread=thread_id, due_at=self.now + wait)
        if not wait:
            self.work.threads.add(thread_id)

    def hasten(self, thread_id: str) -> None:
        """If the thread has work that waits, it is due now."""
        if _HASTEN.run(self.connection, thread=thread_id, now=self.now, due_at=self.now):
            self.work.threads.add(thread_id)

    def marks(self, thread_id: str) -> int | None:
        """How often the thread has been marked, or None if it has no work."""
        return cast(int | None, _MARKS.scalar(self.connection, thread=thread_id))

    def clear(self, thread_id: str, marks: int) -> bool:
        """Record that the work is done. False if the thread has been marked again since."""
        return bool(_CLEAR.run(self.connection, thread=thread_id, seen=marks, due_at=None))

    def due(self, limit: int) -> list[str]:
        """Threads that have work and no worker. A thread's lease is named by its id."""
        return _DUE.scalars(self.connection, now=self.now, limit=limit)

    def postpone(self, thread_ids: list[str], delay: timedelta) -> None:
        _POSTPONE.run(self.connection, ids=thread_ids, due_at=self.now + delay)
