"""What the stores of one transaction share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from assistant.ledger.records import ActionStatus, Actor, Page

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
    """What someone does to a request or to an action. Each gets a line in the history."""

    by: Actor
    event: str
    request_id: str
    action_id: str | None
    leaves: ActionStatus | None = None  # set before a move, while the row is still as it was


def _refuse_delegates(change: Change) -> None:
    if change.by.is_delegate:
        raise RuntimeError("A delegate's change needs a transaction that checks their grant.")


@dataclass
class Work:
    """What follows once a transaction has committed: wake-ups, lines in the log, and calls."""

    # It is shown every change before that, and refuses one by raising.
    check: Callable[[Change], None] = _refuse_delegates
    threads: set[str] = field(default_factory=set)
    actions: bool = False
    events: list[tuple[str, dict[str, object]]] = field(default_factory=list)
    on_commit: list[Callable[[], None]] = field(default_factory=list)


@dataclass(frozen=True)
class Store:
    connection: sa.Connection
    now: datetime
    work: Work

    def _page(
        self,
        query: sa.Select[Any],
        record: Callable[[sa.Row[Any]], T],
        cursor: int | None,
        limit: int,
    ) -> Page[T]:
        """Newest first. A cursor is a row's position, so new rows never shift a later page."""
        seq = query.selected_columns["seq"]
        if cursor is not None:
            query = query.where(seq < cursor)
        rows = self.connection.execute(query.order_by(seq.desc()).limit(limit + 1)).all()
        more = rows[limit - 1].seq if len(rows) > limit else None
        return Page([record(row) for row in rows[:limit]], more)
