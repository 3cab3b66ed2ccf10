"""Keeping routines, starting their runs, and telling the owner how each ended."""

import logging
from collections.abc import Iterable

from assistant.errors import Conflict
from assistant.features.routines import schedules, store
from assistant.features.routines.store import Routine
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Request, RequestStatus, new_id
from assistant.service import Service
from assistant.service.requests import submit

log = logging.getLogger(__name__)

ROUTINE = Actor("routine", "schedule")
MAX_FAILURES = 3
HELD = (
    f"A run is still under way, or {store.MAX_WAITING_RUNS} wait for your decision, "
    "so the next cannot start yet."
)


def add(service: Service, text: str, *, cron: str | None = None, at: str | None = None) -> Routine:
    text = submit.checked(text)
    schedule = schedules.read(cron, at, service.now(), service.accounts.owner.hours)
    with service.write() as tx:
        routine = store.add(tx, new_id("rtn"), text, schedule, service.local(tx.now))
    log.info("routine.added", extra={"routine_id": routine.id})
    return routine


def every(service: Service) -> list[Routine]:
    """Newest first."""
    with service.ledger.read() as tx:
        return store.every(tx)


def get(service: Service, routine_id: str) -> Routine:
    with service.ledger.read() as tx:
        return store.get(tx, routine_id)


def last_runs(service: Service, of: Iterable[Routine]) -> dict[str, Request]:
    """The latest run of each routine, by the request's id, if the history still has it."""
    with service.ledger.read() as tx:
        found = tx.requests.named([each.last_request_id for each in of if each.last_request_id])
    return {request.id: request for request in found}


def pause(service: Service, routine_id: str) -> Routine:
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.due_at:
            store.pause(tx, routine, "You paused it.")
        elif not routine.paused:
            raise Conflict("This routine has ended, so there is nothing to pause.")
        return store.get(tx, routine_id)


def resume(service: Service, routine_id: str) -> Routine:
    """The times that passed during the pause are not made up for."""
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.due_at:
            return routine
        store.move_on(tx, routine, service.local(tx.now))
        store.update(tx, routine_id, paused=None, failures=0)
        resumed = store.get(tx, routine_id)
        if not resumed.due_at:
            raise Conflict("This routine's time has passed. Run it now, or make a new one.")
        return resumed


def run_now(service: Service, routine_id: str) -> Request:
    """An extra run, which leaves the schedule and a pause as they are."""
    with service.write() as tx:
        routine = store.get(tx, routine_id)
        if routine.held:
            raise Conflict(HELD, code="routine_busy")
        return _start(tx, routine)


def delete(service: Service, routine_id: str) -> None:
    """A run that has started is a request like any other, and goes on."""
    with service.write() as tx:
        store.delete(tx, store.get(tx, routine_id))
    log.info("routine.deleted", extra={"routine_id": routine_id})


def fire_due(service: Service) -> None:
    """Safe to call at any time, from any number of workers."""
    with service.ledger.read() as tx:
        in_other_zone = store.planned_in_another_zone(tx, service.local(tx.now))
        if not (in_other_zone or store.ended_runs(tx) or store.due(tx)):
            return
    # Writers take turns, and a run is added with the move to the next time. So it is added once.
    with service.write() as tx:
        now, ended = service.local(tx.now), store.ended_runs(tx)
        for request in tx.requests.named(ended):
            _report(tx, request, store.find(tx, ended[request.id]))
        store.forget_runs(tx, ended)
        for routine in store.planned_in_another_zone(tx, now):
            store.move_on(tx, routine, now)
        for routine in reversed(store.due(tx)):
            _start(tx, routine)
            store.move_on(tx, routine, now)


def _start(tx: Transaction, routine: Routine) -> Request:
    request = submit.in_background(tx, routine.text, ROUTINE)
    store.add_run(tx, routine, request.id)
    return request


def _report(tx: Transaction, run: Request, routine: Routine | None) -> None:
    if run.status is RequestStatus.CANCELLED:  # the owner did that, and needs no telling
        return
    failed, path = run.status is RequestStatus.FAILED, f"/threads/{run.thread_id}"
    title = "A routine has failed" if failed else "A routine has run"
    if routine:
        failures = routine.failures + 1 if failed else 0
        store.update(tx, routine.id, failures=failures)
        if failures >= MAX_FAILURES and routine.due_at:
            store.pause(tx, routine, f"It failed {failures} times in a row.")
            title, path = "A routine keeps failing, and is paused", "/routines"
    # The outcome is not stored with it, since a later decision can change that.
    text = run.error or run.answer or "The model gave no answer."
    bulletins.post(tx, bulletins.RUN + run.id, title, text, path, answers=run.text)
