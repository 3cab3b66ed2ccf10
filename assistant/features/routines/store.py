"""Stored routines, and those of their runs whose end the owner has not been told of."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from assistant.errors import Conflict, NotFound
from assistant.features.routines.schedules import Cron, Once, Schedule
from assistant.ledger.database import Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import Moment, Serial, Words, metadata, requests

MAX_ROUTINES = 200
MAX_WAITING_RUNS = 10

routines = sa.Table(
    "routines",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", Words, nullable=False, unique=True),
    sa.Column("text", Words, nullable=False),
    sa.Column("cron", sa.Text),
    sa.Column("at", Moment),
    sa.Column("zone", sa.Text, nullable=False),  # the one that `due_at` was worked out in
    sa.Column("due_at", Moment),
    sa.Column("paused", sa.Text),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("last_request_id", sa.Text),
    sa.Column("created_at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

runs = sa.Table(
    "routine_runs",
    metadata,
    sa.Column("request_id", sa.Text, primary_key=True),
    sa.Column("routine_id", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class Routine:
    seq: int
    id: str
    text: str
    schedule: Schedule
    due_at: datetime | None  # None while it is paused, and once it has no time left
    paused: str | None  # why, in a sentence
    failures: int  # in a row
    last_request_id: str | None
    created_at: datetime
    held: bool  # its earlier runs leave no room for another

    @property
    def status(self) -> str:
        return "paused" if self.paused else "active" if self.due_at else "ended"


def _runs_that_are(*statuses: RequestStatus) -> sa.ScalarSelect[int]:
    joined = runs.join(requests, requests.c.id == runs.c.request_id)
    meant = (runs.c.routine_id == routines.c.id) & requests.c.status.in_(statuses)
    return sa.select(sa.func.count()).select_from(joined).where(meant).scalar_subquery()


_HELD = (_runs_that_are(RequestStatus.QUEUED, RequestStatus.RUNNING) > 0) | (
    _runs_that_are(RequestStatus.WAITING) >= MAX_WAITING_RUNS
)


def add(tx: Transaction, routine_id: str, text: str, schedule: Schedule, now: datetime) -> Routine:
    """`now` is in the owner's zone, here and below. With a known id, nothing changes."""
    if found := find(tx, routine_id):
        return found
    unended = routines.c.due_at.is_not(None) | routines.c.paused.is_not(None)
    if len(every(tx, unended)) >= MAX_ROUTINES:
        full = f"There are {MAX_ROUTINES} routines, which is the limit."
        raise Conflict(f"{full} Delete one first.", code="limit_reached")
    if isinstance(schedule, Once):
        timing: dict[str, object] = {"at": schedule.at, "due_at": schedule.at}
    else:
        timing = {"cron": schedule.expression, "due_at": next(schedule.after(now), None)}
    row = {"id": routine_id, "text": text, "zone": str(now.tzinfo), "failures": 0, **timing}
    tx.connection.execute(routines.insert().values(**row, created_at=tx.now))
    return get(tx, routine_id)


def find(tx: Transaction, routine_id: str) -> Routine | None:
    return next(iter(every(tx, routines.c.id == routine_id)), None)


def get(tx: Transaction, routine_id: str) -> Routine:
    if found := find(tx, routine_id):
        return found
    raise NotFound(f"There is no routine {routine_id!r}. `countersign routines list` names them.")


def every(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Routine]:
    """Newest first."""
    query = sa.select(routines, _HELD.label("held")).where(*conditions)
    return [_routine(row) for row in tx.connection.execute(query.order_by(routines.c.seq.desc()))]


def due(tx: Transaction) -> list[Routine]:
    return every(tx, routines.c.due_at <= tx.now, ~_HELD)


def planned_in_another_zone(tx: Transaction, now: datetime) -> list[Routine]:
    return every(tx, routines.c.due_at > tx.now, routines.c.zone != str(now.tzinfo))


def move_on(tx: Transaction, routine: Routine, now: datetime) -> None:
    """Make it due at its next time, however many it has missed."""
    due_at = next(routine.schedule.after(now), None)
    update(tx, routine.id, due_at=due_at, zone=str(now.tzinfo))


def pause(tx: Transaction, routine: Routine, reason: str) -> None:
    update(tx, routine.id, due_at=None, paused=reason)


def update(tx: Transaction, routine_id: str, **values: object) -> None:
    tx.connection.execute(routines.update().where(routines.c.id == routine_id).values(values))


def delete(tx: Transaction, routine: Routine) -> None:
    tx.connection.execute(routines.delete().where(routines.c.id == routine.id))


def delete_ended(tx: Transaction, before: datetime) -> None:
    ended = routines.c.due_at.is_(None) & routines.c.paused.is_(None)
    tx.connection.execute(routines.delete().where(ended, routines.c.at < before))


def add_run(tx: Transaction, routine: Routine, request_id: str) -> None:
    tx.connection.execute(runs.insert().values(request_id=request_id, routine_id=routine.id))
    update(tx, routine.id, last_request_id=request_id)


def ended_runs(tx: Transaction) -> dict[str, str]:
    """The routine of each request that has ended, or is no longer kept."""
    unended = [status for status in RequestStatus if not status.ended]
    is_open = sa.exists().where(requests.c.id == runs.c.request_id, requests.c.status.in_(unended))
    rows = tx.connection.execute(sa.select(runs).where(~is_open))
    return {row.request_id: row.routine_id for row in rows}


def forget_runs(tx: Transaction, request_ids: Collection[str]) -> None:
    tx.connection.execute(runs.delete().where(runs.c.request_id.in_(request_ids)))


def _routine(row: sa.Row[Any]) -> Routine:
    kept = {name: it for name, it in row._asdict().items() if name not in ("cron", "at", "zone")}
    schedule = Cron(row.cron) if row.cron else Once(row.at)
    return Routine(**{**kept, "held": bool(row.held)}, schedule=schedule)
