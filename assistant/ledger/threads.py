"""Threads, and which of them have work waiting."""

from collections.abc import Collection
from datetime import timedelta
from typing import cast

import sqlalchemy as sa

from assistant.ledger.records import new_id
from assistant.ledger.store import Store
from assistant.ledger.tables import Moment, leases, threads

_THE_ONE = threads.c.id == sa.bindparam("thread")
_NOW = sa.bindparam("now", type_=Moment())
_HAS_WORK = threads.c.due_at.is_not(None)
_HELD = sa.exists().where(leases.c.name == threads.c.id, leases.c.expires_at > _NOW)

_ORIGIN = sa.select(threads.c.origin).where(_THE_ONE)
_AGENT = sa.select(threads.c.agent).where(_THE_ONE)
_PRIVATE = sa.select(threads.c.private).where(_THE_ONE)
_READ = sa.select(threads.c.accounts_read).where(_THE_ONE)
_SOURCES = sa.select(threads.c.sources).where(_THE_ONE)
_TIMES_DUE = sa.select(threads.c.times_due).where(_THE_ONE, _HAS_WORK)
_DUE = (
    sa.select(threads.c.id)
    .where(threads.c.due_at <= _NOW, ~_HELD)
    .order_by(threads.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_UPDATE = threads.update().where(_THE_ONE)
_MAKE_DUE = threads.update().where(_THE_ONE).values(times_due=threads.c.times_due + 1)
_HASTEN = threads.update().where(_THE_ONE, threads.c.due_at > _NOW)
_CLEAR = threads.update().where(_THE_ONE, threads.c.times_due == sa.bindparam("seen"))
_POSTPONE = threads.update().where(threads.c.id.in_(sa.bindparam("ids")), _HAS_WORK)


class Threads(Store):
    def add(self, origin: str, *, private: bool = False) -> str:
        thread_id = new_id("thr")
        row = {"id": thread_id, "origin": origin, "times_due": 0, "private": private}
        self.connection.execute(threads.insert(), row)
        return thread_id

    def origin(self, thread_id: str) -> str | None:
        return cast(str | None, self.connection.scalar(_ORIGIN, {"thread": thread_id}))

    def agent(self, thread_id: str) -> str | None:
        """Who reads the thread's next message. None stands for the supervisor."""
        return cast(str | None, self.connection.scalar(_AGENT, {"thread": thread_id}))

    def hand_to(self, thread_id: str, agent: str | None) -> None:
        self.connection.execute(_UPDATE, {"thread": thread_id, "agent": agent})

    def is_private(self, thread_id: str) -> bool:
        """Whether its agents have seen any of the owner's private data, or are about to."""
        return bool(self.connection.scalar(_PRIVATE, {"thread": thread_id}))

    def make_private(self, thread_id: str) -> None:
        self.connection.execute(_UPDATE, {"thread": thread_id, "private": True})

    def accounts_read(self, thread_id: str) -> tuple[str, ...]:
        """Those whose mail its agents have read, while there were several."""
        return tuple(self.connection.scalar(_READ, {"thread": thread_id}) or ())

    def note_read(self, thread_id: str, account: str) -> None:
        if account not in (read := self.accounts_read(thread_id)):
            values = {"thread": thread_id, "accounts_read": [*read, account]}
            self.connection.execute(_UPDATE, values)

    def sources(self, thread_id: str) -> set[str]:
        """What its agents have read, in the terms of a delegate's grant."""
        return set(self.connection.scalar(_SOURCES, {"thread": thread_id}) or ())

    def note_sources(self, thread_id: str, sources: Collection[str]) -> None:
        values = {"thread": thread_id, "sources": sorted({*self.sources(thread_id), *sources})}
        self.connection.execute(_UPDATE, values)

    def make_due(self, thread_id: str, wait: timedelta = timedelta()) -> None:
        """Record that the thread has work. The record outlives any lost wake-up."""
        self.connection.execute(_MAKE_DUE, {"thread": thread_id, "due_at": self.now + wait})
        if not wait:
            self.work.threads.add(thread_id)

    def hasten(self, thread_id: str) -> None:
        """If the thread has work that waits, it is due now."""
        values = {"thread": thread_id, "now": self.now, "due_at": self.now}
        if self.connection.execute(_HASTEN, values).rowcount:
            self.work.threads.add(thread_id)

    def times_due(self, thread_id: str) -> int | None:
        """How often the thread has been made due, or None if it has no work."""
        return cast(int | None, self.connection.scalar(_TIMES_DUE, {"thread": thread_id}))

    def clear(self, thread_id: str, times_due: int) -> bool:
        """Record that the work is done, unless the thread has been made due again.

        Work can arrive while a worker is busy with the thread. The count has then moved on from
        the one that the worker read, so this returns False and the worker goes round again.
        """
        values = {"thread": thread_id, "seen": times_due, "due_at": None}
        return bool(self.connection.execute(_CLEAR, values).rowcount)

    def due(self, limit: int) -> list[str]:
        """Threads that have work and no worker. A thread's lease is named by its id."""
        return list(self.connection.scalars(_DUE, {"now": self.now, "limit": limit}))

    def postpone(self, thread_ids: list[str], delay: timedelta) -> None:
        self.connection.execute(_POSTPONE, {"ids": thread_ids, "due_at": self.now + delay})
