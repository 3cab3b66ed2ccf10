"""Threads, and which of them have work waiting."""

from datetime import timedelta
from typing import cast

import sqlalchemy as sa

from assistant.ledger.records import new_id
from assistant.ledger.store import Store
from assistant.ledger.tables import leases, threads


class Threads(Store):
    def add(self, origin: str, agent: str | None = None, *, private: bool = False) -> str:
        thread_id = new_id("thr")
        row = {"id": thread_id, "origin": origin, "marks": 0, "agent": agent, "private": private}
        self.connection.execute(threads.insert().values(row))
        return thread_id

    def origin(self, thread_id: str) -> str | None:
        query = sa.select(threads.c.origin).where(threads.c.id == thread_id)
        return cast(str | None, self.connection.scalar(query))

    def agent(self, thread_id: str) -> str | None:
        """Who reads the thread's next message. None stands for the supervisor."""
        query = sa.select(threads.c.agent).where(threads.c.id == thread_id)
        return cast(str | None, self.connection.scalar(query))

    def hand_to(self, thread_id: str, agent: str | None) -> None:
        change = threads.update().where(threads.c.id == thread_id).values(agent=agent)
        self.connection.execute(change)

    def is_private(self, thread_id: str) -> bool:
        """Whether its agents have seen any of the owner's mail, events or contacts."""
        query = sa.select(threads.c.private).where(threads.c.id == thread_id)
        return bool(self.connection.scalar(query))

    def make_private(self, thread_id: str) -> None:
        change = threads.update().where(threads.c.id == thread_id).values(private=True)
        self.connection.execute(change)

    def mark(self, thread_id: str) -> None:
        """Record that the thread has work. The mark outlives any lost wake-up."""
        self.connection.execute(
            threads.update()
            .where(threads.c.id == thread_id)
            .values(marks=threads.c.marks + 1, due_at=self.now)
        )
        self.work.threads.add(thread_id)

    def marks(self, thread_id: str) -> int | None:
        """How often the thread has been marked, or None if it has no work."""
        query = sa.select(threads.c.marks).where(
            threads.c.id == thread_id, threads.c.due_at.is_not(None)
        )
        return cast(int | None, self.connection.scalar(query))

    def clear(self, thread_id: str, marks: int) -> None:
        """Record that the work is done, unless the thread has been marked again since."""
        self.connection.execute(
            threads.update()
            .where(threads.c.id == thread_id, threads.c.marks == marks)
            .values(due_at=None)
        )

    def due(self, limit: int) -> list[str]:
        """Threads that have work and no worker. A thread's lease is named by its id."""
        held = sa.exists().where(leases.c.name == threads.c.id, leases.c.expires_at > self.now)
        return list(
            self.connection.scalars(
                sa.select(threads.c.id)
                .where(threads.c.due_at <= self.now, ~held)
                .order_by(threads.c.due_at)
                .limit(limit)
            )
        )

    def postpone(self, thread_ids: list[str], delay: timedelta) -> None:
        self.connection.execute(
            threads.update()
            .where(threads.c.id.in_(thread_ids), threads.c.due_at.is_not(None))
            .values(due_at=self.now + delay)
        )
