"""When a routine runs. `now` is always in the owner's zone, and the times that follow are UTC."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from cronsim import CronSim, CronSimError

from assistant import dates
from assistant.errors import Invalid, checking
from assistant.owner import WorkingHours

MAX_CHARACTERS = 300
RUNS_SHOWN = 3
EXAMPLE = (
    "Give minute, hour, day of the month, month and day of the week: "
    '"0 7 * * 1-5" is every weekday at 07:00.'
)


@dataclass(frozen=True)
class Once:
    at: datetime

    @classmethod
    def read(cls, text: str, now: datetime, hours: WorkingHours | None = None) -> Self:
        """From ISO 8601 or a phrase. Raises ValueError."""
        example = f'Write it like "tomorrow at 9am" or "{now.year + 1}-03-01T09:00".'
        try:
            moment = dates.resolve_time(text, now, hours)
        except dates.DateError as error:
            raise ValueError(f"{error} {example}") from None
        if moment.timestamp() <= now.timestamp():
            raise ValueError(f"{dates.describe_time(moment)} has passed. {example}")
        return cls(moment.astimezone(UTC))

    def after(self, now: datetime) -> Iterator[datetime]:
        if self.at.timestamp() > now.timestamp():
            yield self.at.astimezone(UTC)

    def describe(self, now: datetime) -> str:
        return f"Once, on {dates.describe_time(self.at.astimezone(now.tzinfo))}"


@dataclass(frozen=True)
class Cron:
    expression: str

    @classmethod
    def read(cls, text: str, now: datetime) -> Self:
        """Raises ValueError."""
        fields = text.split()
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"This is longer than {MAX_CHARACTERS} characters. {EXAMPLE}")
        if len(fields) != 5:
            raise ValueError(f"A schedule has five fields, not {len(fields)}. {EXAMPLE}")
        schedule = cls(" ".join(fields))
        try:
            CronSim(schedule.expression, now)
        except (CronSimError, ValueError) as error:  # it lets `int` fail on some digits
            raise ValueError(f"This is no schedule ({error}). {EXAMPLE}") from None
        if next(schedule.after(now), None) is None:
            raise ValueError(f"No day fits this schedule, so it would never run. {EXAMPLE}")
        return schedule

    def after(self, now: datetime) -> Iterator[datetime]:
        minute, hour, days = self.expression.split(maxsplit=2)
        if hour != "*":
            # Given a star in either field, cronsim counts elapsed hours. It then skips or repeats
            # the hour of a clock change, and loses runs all that day if the change is half an hour.
            minute, hour = minute.replace("*", "0-59"), hour.replace("*", "0-23")
        for moment in CronSim(f"{minute} {hour} {days}", now):
            # From inside a repeated hour, it offers the times of that hour's first pass.
            if moment.timestamp() > now.timestamp():
                yield moment.astimezone(UTC)

    def describe(self, now: datetime) -> str:
        return CronSim(self.expression, now).explain()


Schedule = Once | Cron


def read(
    cron: str | None, at: str | None, now: datetime, hours: WorkingHours | None = None
) -> Schedule:
    if bool(cron) == bool(at):
        raise Invalid({"cron": f'Give either this or "at", the time of a single run. {EXAMPLE}'})
    with checking("at" if at else "cron"):
        return Once.read(at, now, hours) if at else Cron.read(cron or "", now)
