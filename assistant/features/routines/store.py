"""Stored routines, and which requests are their runs."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from assistant.errors import Conflict, NotFound
from assistant.features.routines.schedules import Cron, Once, Schedule
from assistant.ledger.database import Transaction
from assistant.ledger.records import Request, RequestStatus
from assistant.ledger.tables import Moment, Serial, Words, history, metadata, requests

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
    # The line of the history at which it was last resumed. Failures before that do not count.
    sa.Column("resumed_seq", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("last_request_id", sa.Text),
    sa.Column("created_at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

runs = sa.Table(
    "routine_runs",
    metadata,
    sa.Column("request_id", sa.Text, primary_key=True),
    sa.Column("routine_id", sa.Text, nullable=False, index=True),
    # The status that the owner was last told of. It is empty while the run has not ended.
    sa.Column("told", sa.Text, nullable=False, server_default="", index=True),
)
_OF_RUN = requests.c.id == runs.c.request_id
_MAY_CHANGE = runs.c.told.in_(["", RequestStatus.FAILED])  # a failed run can be retried


class Pause(StrEnum):
    """Why a routine is paused."""

    OWNER = "owner"
    FAILURES = "failures"
    RESTORE = "restore"


@dataclass(frozen=True)
class Routine:
    seq: int
    id: str
    text: str
    schedule: Schedule
    due_at: datetime | None  # None while it is paused, and once it has no time left
    paused: Pause | None
    resumed_seq: int
    last_request_id: str | None
    created_at: datetime
    held: bool  # its earlier runs leave no room for another

    @property
    def status(self) -> str:
        return "paused" if self.paused else "active" if self.due_at else "ended"


def _runs_that_are(*statuses: RequestStatus) -> sa.ScalarSelect[int]:
    # Adding "" keeps SQLite from using the index on the routine, which would walk its past runs.
    meant = (runs.c.routine_id + "" == routines.c.id, _MAY_CHANGE, requests.c.status.in_(statuses))
    count = sa.select(sa.func.count()).select_from(runs.join(requests, _OF_RUN))
    return count.where(*meant).scalar_subquery()


_HELD = (_runs_that_are(RequestStatus.QUEUED, RequestStatus.RUNNING) > 0) | (
    _runs_that_are(RequestStatus.WAITING) >= MAX_WAITING_RUNS
)


def add(tx: Transaction, routine_id: str, text: str, schedule: Schedule, now: datetime) -> Routine:
    """`now` is in the owner's zone, here and below. With a known id, nothing changes."""
    if found := find(tx, routine_id):
        return found
    _check_room(tx)
    row = {"id": routine_id, "text": text, **_timing(schedule, now)}
    tx.connection.execute(routines.insert().values(**row, created_at=tx.now))
    return get(tx, routine_id)


def reschedule(tx: Transaction, routine: Routine, schedule: Schedule, now: datetime) -> None:
    """A paused routine stays paused, and one that had ended goes on."""
    if routine.status == "ended":
        _check_room(tx)
    update(tx, routine.id, **_timing(schedule, now) | ({"due_at": None} if routine.paused else {}))


def _check_room(tx: Transaction) -> None:
    unended = routines.c.due_at.is_not(None) | routines.c.paused.is_not(None)
    if len(every(tx, unended)) >= MAX_ROUTINES:
        full = f"There are {MAX_ROUTINES} routines, which is the limit."
        raise Conflict(f"{full} Delete one first.", code="limit_reached")


def _timing(schedule: Schedule, now: datetime) -> dict[str, object]:
    zone = str(now.tzinfo)
    if isinstance(schedule, Once):
        return {"cron": None, "at": schedule.at, "due_at": schedule.at, "zone": zone}
    due_at = next(schedule.after(now), None)
    return {"cron": schedule.expression, "at": None, "due_at": due_at, "zone": zone}


def find(tx: Transaction, routine_id: str) -> Routine | None:
    return next(iter(every(tx, routines.c.id == routine_id)), None)


def get(tx: Transaction, routine_id: str) -> Routine:
    if found := find(tx, routine_id):
        return found
    raise NotFound(f"There is no routine {routine_id[:60]!r}. It may have been deleted.")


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


def pause(tx: Transaction, routine: Routine, reason: Pause) -> None:
    update(tx, routine.id, due_at=None, paused=reason)


def update(tx: Transaction, routine_id: str, **values: object) -> None:
    tx.connection.execute(routines.update().where(routines.c.id == routine_id).values(values))


def delete(tx: Transaction, routine: Routine) -> None:
    tx.connection.execute(routines.delete().where(routines.c.id == routine.id))


def delete_ended(tx: Transaction, before: datetime) -> None:
    ended = routines.c.due_at.is_(None) & routines.c.paused.is_(None)
    tx.connection.execute(routines.delete().where(ended, routines.c.at < before))
    tx.connection.execute(runs.delete().where(~sa.exists().where(_OF_RUN)))


def add_run(tx: Transaction, routine: Routine, request_id: str) -> None:
    tx.connection.execute(runs.insert().values(request_id=request_id, routine_id=routine.id))
    update(tx, routine.id, last_request_id=request_id)


def latest_runs(tx: Transaction, routine: Routine, limit: int) -> list[str]:
    """The ids of their requests."""
    query = sa.select(requests.c.id).join_from(runs, requests, _OF_RUN)
    query = query.where(runs.c.routine_id == routine.id).order_by(requests.c.seq.desc())
    return list(tx.connection.scalars(query.limit(limit)))


def open_runs(tx: Transaction, routine: Routine) -> list[str]:
    """The ids of its requests that have not ended."""
    query = sa.select(requests.c.id).join_from(runs, requests, _OF_RUN)
    unended = [status for status in RequestStatus if not status.ended]
    meant = (runs.c.routine_id == routine.id, requests.c.status.in_(unended))
    return list(tx.connection.scalars(query.where(*meant)))


def changed_runs(tx: Transaction) -> dict[str, str]:
    """The routine of each request that no longer stands as the owner was told."""
    ended = requests.c.status.in_([status for status in RequestStatus if status.ended])
    query = sa.select(runs).join_from(runs, requests, _OF_RUN)
    changed = runs.c.told != sa.case((ended, requests.c.status), else_="")
    rows = tx.connection.execute(query.where(_MAY_CHANGE, changed))
    return {row.request_id: row.routine_id for row in rows}


def set_told(tx: Transaction, run: Request) -> None:
    told = run.status if run.status.ended else ""
    tx.connection.execute(runs.update().where(runs.c.request_id == run.id).values(told=told))


def failures(tx: Transaction, routine: Routine) -> int:
    """How many of its runs have failed, and stayed so, since one succeeded or it was resumed."""
    ends = runs.join(history, history.c.request_id == runs.c.request_id)
    own = runs.c.routine_id == routine.id
    success = sa.select(sa.func.max(history.c.seq)).select_from(ends)
    succeeded_at = tx.connection.scalar(success.where(own, history.c.event == "request.done"))
    count = sa.select(sa.func.count(sa.distinct(runs.c.request_id)))
    count = count.select_from(ends.join(requests, _OF_RUN)).where(
        own,
        requests.c.status == RequestStatus.FAILED,
        history.c.event == "request.failed",
        history.c.seq > max(succeeded_at or 0, routine.resumed_seq),
    )
    return tx.connection.execute(count).scalar_one()


def _routine(row: sa.Row[Any]) -> Routine:
    kept = {name: it for name, it in row._asdict().items() if name not in ("cron", "at", "zone")}
    read: dict[str, Any] = {"held": bool(row.held), "paused": row.paused and Pause(row.paused)}
    return Routine(**kept | read, schedule=Cron(row.cron) if row.cron else Once(row.at))
