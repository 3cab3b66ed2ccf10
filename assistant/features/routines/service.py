"""Keeping routines, and starting their runs."""

import logging
from collections.abc import Iterable

from assistant.errors import Conflict, Invalid
from assistant.features.routines import reports, schedules, store
from assistant.features.routines.schedules import Schedule
from assistant.features.routines.store import Pause, Routine
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Request, RequestStatus, new_id
from assistant.service import Service
from assistant.service.delegates import authority
from assistant.service.reading import queries
from assistant.service.requests import submit

log = logging.getLogger(__name__)

ROUTINE = Actor("routine", "schedule")
RUNS_LISTED = 10


class Busy(Conflict):
    """Earlier runs leave no room for another."""

    code = "routine_busy"

    def __init__(self, run: Request) -> None:
        self.run, self.cause = run, why_held(run)
        super().__init__(f"{self.cause} See the request {run.id}.")


def add(service: Service, text: str, *, cron: str | None = None, at: str | None = None) -> Routine:
    authority.owner_only(service)
    text, schedule = checked(service, text, cron, at)
    with service.write() as tx:
        routine = store.add(tx, new_id("rtn"), text, schedule, service.local(tx.now))
    log.info("routine.added", extra={"routine_id": routine.id})
    return routine


def edit(
    service: Service,
    routine_id: str,
    text: str | None = None,
    *,
    cron: str | None = None,
    at: str | None = None,
) -> Routine:
    """What is None stays as it is. So does a run that is due, unless the schedule changes."""
    authority.owner_only(service)
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        text = routine.text if text is None else text
        text, schedule = checked(service, text, cron, at, routine.schedule)
        store.update(tx, routine_id, text=text)
        if schedule != routine.schedule:
            store.reschedule(tx, routine, schedule, service.local(tx.now))
        edited = store.get(tx, routine_id)
    log.info("routine.edited", extra={"routine_id": routine_id})
    return edited


def checked(
    service: Service, text: str, cron: str | None, at: str | None, present: Schedule | None = None
) -> tuple[str, Schedule]:
    """Raises Invalid for all the fields at fault. `present` is the schedule being edited."""
    faults: dict[str, str] = {}
    try:
        text = submit.checked(text)
    except Invalid as invalid:
        faults = invalid.fields
    try:
        schedule = schedules.read(cron, at, service.now(), service.accounts.owner.hours, present)
    except Invalid as invalid:
        raise Invalid(faults | invalid.fields) from None
    if faults:
        raise Invalid(faults)
    return text, schedule


def every(service: Service) -> list[Routine]:
    """Newest first."""
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return store.every(tx)


def get(service: Service, routine_id: str) -> Routine:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return store.get(tx, routine_id)


def last_runs(service: Service, of: Iterable[Routine]) -> dict[str, Request]:
    """The latest run of each routine, by the request's id, if the history still has it."""
    with service.ledger.read() as tx:
        found = tx.requests.named([each.last_request_id for each in of if each.last_request_id])
        return {run.id: run for run in queries.with_actions(service, tx, found)}


def latest_runs(service: Service, routine: Routine) -> list[Request]:
    """Newest first."""
    with service.ledger.read() as tx:
        found = tx.requests.named(store.latest_runs(tx, routine, RUNS_LISTED))
        return queries.with_actions(service, tx, found[::-1])


def held_by(service: Service, routine: Routine) -> Request | None:
    """The run that must end before the next can start."""
    if not routine.held:
        return None
    with service.ledger.read() as tx:
        return _first_to_end(tx, routine)


def why_held(run: Request) -> str:
    if run.status is RequestStatus.WAITING:
        return (
            f"{store.MAX_WAITING_RUNS} runs wait for your decision, so the next cannot start yet."
        )
    return "A run is still under way, so the next cannot start yet."


def pause(service: Service, routine_id: str) -> Routine:
    authority.owner_only(service)
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.due_at:
            store.pause(tx, routine, Pause.OWNER)
        elif not routine.paused:
            raise Conflict("This routine has ended, so there is nothing to pause.")
        return store.get(tx, routine_id)


def resume(service: Service, routine_id: str) -> Routine:
    authority.owner_only(service)
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.due_at:
            return routine
        reports.lift_pause(tx, routine, service.local(tx.now))
        resumed = store.get(tx, routine_id)
        if not resumed.due_at:
            raise Conflict("This routine's time has passed. Run it now, or edit its time.")
        return resumed


def run_now(service: Service, routine_id: str) -> Request:
    """An extra run, which leaves the schedule and a pause as they are."""
    authority.owner_only(service)
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.held and (run := _first_to_end(tx, routine)):
            raise Busy(run)
        return _start(tx, routine)


def delete(service: Service, routine_id: str) -> None:
    """A run that has started is a request like any other, and goes on."""
    authority.owner_only(service)
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        store.delete(tx, routine)
        reports.withdraw_pause(tx, routine)
    log.info("routine.deleted", extra={"routine_id": routine_id})


def fire_due(service: Service) -> None:
    """Safe to call at any time, from any number of workers."""
    with service.ledger.read() as tx:
        in_other_zone = store.planned_in_another_zone(tx, service.local(tx.now))
        if not (in_other_zone or store.changed_runs(tx) or store.due(tx)):
            return
    # Writers take turns, and a run is added with the move to the next time. So it is added once.
    with service.write() as tx:
        now, changed = service.local(tx.now), store.changed_runs(tx)
        for run in tx.requests.named(changed):
            reports.report(tx, run, store.find(tx, changed[run.id]), now)
        for routine in store.planned_in_another_zone(tx, now):
            store.move_on(tx, routine, now)
        for routine in reversed(store.due(tx)):
            _start(tx, routine)
            store.move_on(tx, routine, now)


def _start(tx: Transaction, routine: Routine) -> Request:
    request = submit.in_background(tx, routine.text, ROUTINE)
    store.add_run(tx, routine, request.id)
    return request


def _first_to_end(tx: Transaction, routine: Routine) -> Request | None:
    """The run that is under way, or else the oldest that waits."""
    found = tx.requests.named(store.open_runs(tx, routine))
    return min(found, key=lambda run: run.status is RequestStatus.WAITING, default=None)
