"""A routine. It goes on asking in the owner's absence, so only the owner can approve one."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from assistant.accounts import Accounts
from assistant.actions import lasting
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Context, Control, Line, Required, Text, printable_line
from assistant.actions.kind import Kind, Terms
from assistant.actions.steps import Attempt, Step
from assistant.dates import describe_time, resolve_time
from assistant.features.routines import store
from assistant.features.routines.cancel_routine import CancelRoutine, RoutineTerms
from assistant.features.routines.schedules import RUNS_SHOWN, Cron, Once, Schedule
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution, Request
from assistant.owner import Owner


class ScheduleRoutine(Kind[Terms]):
    """Have a request put to you later. Give either cron or at. Not for calendar events."""

    tool = "schedule_routine"
    noun = "Routine"
    plural = "new routines"
    icon = "background"
    reads_accounts = False
    check_codes = lasting.CODES

    text: Annotated[
        Text,
        Required,
        Field(title="Request", description="What to do, clear on its own, without when."),
    ]
    cron: Annotated[
        Line,
        Field(
            title="Schedule (cron)",
            description="To repeat: minute, hour, day, month, days of the week, any zone named.",
        ),
    ] = ""
    at: Annotated[
        Line,
        Control.TIME,
        Field(title="Or once, at", description="To run once: day and time.", validate_default=True),
    ] = ""

    @field_validator("cron")
    @classmethod
    def _read_cron(cls, text: str, info: ValidationInfo) -> str:
        return text and Cron.read(text, Context.of(info).anchor).expression

    @field_validator("at")
    @classmethod
    def _read_at(cls, text: str, info: ValidationInfo) -> str:
        if "cron" in info.data and bool(text) == bool(info.data["cron"]):
            raise ValueError("Give either a time or a cron schedule, and leave the other empty.")
        context = Context.of(info)
        if not text or context.accounts is None:  # a stored time may have passed
            return text
        moment = resolve_time(text, context.anchor, context.hours).isoformat()
        return Once.read(moment, context.anchor).at.astimezone(context.anchor.tzinfo).isoformat()

    @property
    def schedule(self) -> Schedule:
        return Cron(self.cron) if self.cron else Once(datetime.fromisoformat(self.at))

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        return lasting.warnings(tx, request, accounts)

    def headline(self) -> str:
        return f"Routine “{printable_line(self.text, 120)}”"

    def preview(self, now: datetime) -> Preview:
        times = list(islice(self.schedule.after(now), RUNS_SHOWN if self.cron else 0))
        facts = tuple(
            Fact("Then" if place else "Next", describe_time(moment.astimezone(now.tzinfo)))
            for place, moment in enumerate(times)
        )
        return Preview(
            self.schedule.describe(now), facts, self.text, until=min(times, default=None)
        )

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        if next(self.schedule.after(now), None):
            return []
        return [Caution("past", "This time has passed, so the routine would run at once.")]

    def steps(self) -> list[Step]:
        return [Step("routine", self._add, repeatable=True)]

    def irreversible(self, action: Action) -> str:
        return ""

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return CancelRoutine.of(RoutineTerms.of(action.key, self.text, self.schedule, now), now)

    def _add(self, attempt: Attempt) -> Outcome:
        with attempt.write() as tx:
            store.add(tx, attempt.action.key, self.text, self.schedule, attempt.now)
        when = self.schedule.describe(attempt.now)
        return Outcome(StepState.DONE, f"{self.headline()} is scheduled. {when}.")
