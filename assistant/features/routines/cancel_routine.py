"""Ending a routine through a card."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from assistant.actions.cards import Fact, Preview
from assistant.actions.ending import Ending, EndingTerms
from assistant.actions.fields import printable_line
from assistant.features.routines import reports, store
from assistant.features.routines.schedules import Cron, Schedule
from assistant.ledger.database import Transaction


class RoutineTerms(EndingTerms):
    text: str
    schedule: str  # as it is stored
    when: str  # the schedule in words

    @classmethod
    def of(cls, routine_id: str, text: str, schedule: Schedule, now: datetime) -> Self:
        return cls(
            id=routine_id,
            made_by=routine_id.partition("-")[0],  # one from a card has that action's key
            text=text,
            schedule=_stored(schedule),
            when=schedule.describe(now),
        )


class CancelRoutine(Ending[RoutineTerms]):
    tool = "cancel_routine"
    icon = "background"
    terms_type = RoutineTerms
    known_as = "routine recurring"

    @classmethod
    def every(cls, tx: Transaction, now: datetime) -> Iterator[RoutineTerms]:
        for each in store.every(tx):
            if each.status != "ended":
                yield RoutineTerms.of(each.id, each.text, each.schedule, now)

    def thing(self) -> str:
        return f"the routine “{printable_line(self.terms.text, 120)}” ({self.terms.when})"

    def preview(self, now: datetime) -> Preview:
        then = Fact("Then", "It is deleted. A run that has started goes on.")
        return Preview("Cancel a routine", (Fact("Runs", self.terms.when), then), self.terms.text)

    def hindrance(self, tx: Transaction) -> str:
        if not (routine := store.find(tx, self.terms.id)):
            return "This routine has been deleted already."
        if routine.status == "ended":
            return "This routine has had its last run."
        if (routine.text, _stored(routine.schedule)) != (self.terms.text, self.terms.schedule):
            return "This routine has been changed since. Ask anew to cancel it."
        return ""

    def end(self, tx: Transaction) -> None:
        routine = store.get(tx, self.terms.id)
        store.delete(tx, routine)
        reports.withdraw_pause(tx, routine)


def _stored(schedule: Schedule) -> str:
    return schedule.expression if isinstance(schedule, Cron) else str(schedule.at.timestamp())
