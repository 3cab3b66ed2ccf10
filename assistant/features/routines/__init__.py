"""Routines: requests that are put to the assistant on a schedule."""

from datetime import datetime
from functools import partial

from assistant.features.routines import reports, store
from assistant.features.routines.service import ROUTINE, fire_due
from assistant.ledger.database import Transaction
from assistant.service import AskModel, Feature, Job, Service


class Routines(Feature):
    actor = ROUTINE
    label = "a routine"
    briefing = (
        "This request is a run of a routine that is already scheduled. Do what it asks now, and do "
        "not schedule it again. The person will read your answer later."
    )

    def on_restore(self, tx: Transaction) -> None:
        reports.pause_restored(tx)

    def tidy(self, tx: Transaction, before: datetime) -> None:
        store.delete_ended(tx, before)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        return [Job("routines", 1, partial(fire_due, service))]
