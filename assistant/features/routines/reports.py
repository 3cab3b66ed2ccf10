"""Telling the owner how runs end, and pausing a routine for as long as they keep failing."""

from datetime import datetime

from assistant.features.routines import store
from assistant.features.routines.store import Pause, Routine
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import Request, RequestStatus, new_id

MAX_FAILURES = 3
PAGE = "/routines"


def report(tx: Transaction, run: Request, routine: Routine | None, now: datetime) -> None:
    """For a run that has ended, or is being retried. The routine may have been deleted."""
    store.set_told(tx, run)
    bulletins.withdraw(tx, bulletins.RUN + run.id)
    path = f"/threads/{run.thread_id}"
    if run.status is RequestStatus.DONE:
        title = "A routine has run"
        if routine and routine.paused is Pause.FAILURES and not store.failures(tx, routine):
            lift_pause(tx, routine, now)
    elif run.status is RequestStatus.FAILED:
        title = "A routine has failed"
        if routine and _keeps_failing(tx, routine):
            store.pause(tx, routine, Pause.FAILURES)
            withdraw_pause(tx, routine)
            title, path = "A routine keeps failing, and is paused", _row(routine)
    else:  # the owner has cancelled it or is retrying it, and needs no telling
        return
    # It has no text of its own: that is read from the request whenever it is shown.
    key = f"{bulletins.RUN}{run.id}:{tx.history.last_seq()}"
    bulletins.post(tx, key, title, "", path, answers=run.text)


def pause_restored(tx: Transaction) -> None:
    """A routine of a backup may since have had its one run, or have been paused or deleted."""
    active = [routine for routine in store.every(tx) if routine.due_at]
    for routine in active:
        store.pause(tx, routine, Pause.RESTORE)
    if active:
        text = "A backup was restored. Resume the routines that you still want."
        bulletins.post(tx, new_id("restore"), "Your routines are paused", text, PAGE)


def lift_pause(tx: Transaction, routine: Routine, now: datetime) -> None:
    """The times that passed during the pause are not made up for."""
    store.move_on(tx, routine, now)
    store.update(tx, routine.id, paused=None, resumed_seq=tx.history.last_seq())
    withdraw_pause(tx, routine)


def withdraw_pause(tx: Transaction, routine: Routine) -> None:
    """Take back the bulletins that say that it is paused."""
    bulletins.dismiss(tx, bulletins.bulletins.c.path == _row(routine))
    if not store.every(tx, store.routines.c.paused == Pause.RESTORE):
        # A restore leaves other bulletins too, which lead to other pages.
        columns = bulletins.bulletins.c
        bulletins.dismiss(tx, columns.key.startswith("restore") & (columns.path == PAGE))


def _keeps_failing(tx: Transaction, routine: Routine) -> bool:
    goes_by_its_runs = bool(routine.due_at) or routine.paused is Pause.FAILURES
    return goes_by_its_runs and store.failures(tx, routine) >= MAX_FAILURES


def _row(routine: Routine) -> str:
    return f"{PAGE}#{routine.id}"
