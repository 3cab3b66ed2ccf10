"""When a routine runs. `now` is always in the owner's zone, and the times that follow are UTC."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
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
    expression: str  # five fields, and then a time zone if it is not the owner's

    @classmethod
    def read(cls, text: str, now: datetime) -> Self:
        """Raises ValueError."""
        fields = text.split()
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"This is longer than {MAX_CHARACTERS} characters. {EXAMPLE}")
        try:
            zone = [str(dates.read_zone(" ".join(fields[5:])))] if len(fields) != 5 else []
        except dates.UnclearTime:
            raise
        except dates.DateError:
            problem = f"A schedule has five fields, not {len(fields)}."
            raise ValueError(f"{problem} {EXAMPLE} A known time zone may follow.") from None
        schedule = cls(" ".join([*fields[:5], *zone]))
        try:
            CronSim(schedule._fields, now)
        except (CronSimError, ValueError) as error:  # it lets `int` fail on some digits
            raise ValueError(f"This is no schedule ({error}). {EXAMPLE}") from None
        if next(schedule.after(now), None) is None:
            raise ValueError(f"No day fits this schedule, so it would never run. {EXAMPLE}")
        return schedule

    @property
    def _fields(self) -> str:
        return " ".join(self.expression.split()[:5])

    @property
    def _zone(self) -> tzinfo | None:
        return next(map(dates.read_zone, self.expression.split()[5:]), None)

    def after(self, now: datetime) -> Iterator[datetime]:
        now = now.astimezone(self._zone or now.tzinfo)
        # cronsim is asked only for readings of the clock. Given a zone, it counts elapsed hours for
        # some schedules, and loses runs where the clocks change by half an hour.
        hourly, last = self.expression.split()[1] == "*", now.astimezone(UTC)
        passes = [self._instants(now, fold, hourly) for fold in ((0, 1) if hourly else (0,))]
        for moment in heapq.merge(*passes):
            if moment > last:
                yield (last := moment)

    def _instants(self, now: datetime, fold: int, hourly: bool) -> Iterator[datetime]:
        """`fold` chooses the first or the second pass of a repeated hour."""
        # In the first pass, the times of the second that read earlier than now are still to come.
        start = now.replace(tzinfo=None) - _shift(now)
        for reading in CronSim(self._fields, start):
            moment = reading.replace(tzinfo=now.tzinfo, fold=fold)
            if hourly and _is_skipped(moment) and _shift(moment) >= timedelta(hours=1):
                continue  # the next hour's run comes when this one would have
            while _is_skipped(moment):
                moment += timedelta(minutes=1)
            yield moment.astimezone(UTC)

    def describe(self, now: datetime) -> str:
        words = CronSim(self._fields, now).explain()
        return f"{words}, {dates.describe_zone(zone)} time" if (zone := self._zone) else words


def _is_skipped(moment: datetime) -> bool:
    return moment != moment.astimezone(UTC).astimezone(moment.tzinfo)


def _shift(moment: datetime) -> timedelta:
    """How far the clocks change, if they skip or repeat this time."""
    first, second = (moment.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
    return abs(second - first)


Schedule = Once | Cron


def read(
    cron: str | None,
    at: str | None,
    now: datetime,
    hours: WorkingHours | None = None,
    present: Schedule | None = None,
) -> Schedule:
    """`present` is the schedule being edited. It is kept if none is given."""
    if present and cron is None and at is None:
        return present
    if bool(cron) == bool(at):
        raise Invalid({"cron": f'Give either this or "at", the time of a single run. {EXAMPLE}'})
    with checking("at" if at else "cron"):
        return Once.read(at, now, hours) if at else Cron.read(cron or "", now)
