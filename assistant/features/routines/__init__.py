"""Routines: requests that are put to the assistant on a schedule."""

from datetime import datetime
from functools import partial

from assistant.features.routines import store
from assistant.features.routines.service import ROUTINE, fire_due
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import new_id
from assistant.service import AskModel, Feature, Job, Service


class Routines(Feature):
    actor = ROUTINE
    label = "a routine"
    briefing = (
        "This request is a run of a routine that is already scheduled. Do what it asks now, and do "
        "not schedule it again. The person will read your answer later."
    )

    def on_restore(self, tx: Transaction) -> None:
        """A routine of a backup may since have had its one run, or have been paused or deleted."""
        active = [routine for routine in store.every(tx) if routine.due_at]
        for routine in active:
            store.pause(tx, routine, "It came back from a backup. Resume it if you still want it.")
        if active:
            text = "A backup was restored. Resume the routines that you still want."
            bulletins.post(tx, new_id("restore"), "Your routines are paused", text, "/routines")

    def tidy(self, tx: Transaction, before: datetime) -> None:
        store.delete_ended(tx, before)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        return [Job("routines", 1, partial(fire_due, service))]
