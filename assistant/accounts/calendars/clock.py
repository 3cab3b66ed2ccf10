"""Arithmetic on the times of events: moments, or days for an all-day event."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo


def in_zone(value: date, zone: tzinfo) -> datetime:
    """A day or a floating time is put in the zone. Any other time is left as it is."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


@dataclass(frozen=True)
class Shift:
    """A move on the wall clock. From 23:00 to 01:00 it is two hours, and yet one day."""

    by: timedelta
    days: int
    into: tzinfo | None = None  # the zone whose wall clock it ends on, if that is another

    @staticmethod
    def between(old: datetime, new: datetime, into: tzinfo | None = None) -> "Shift":
        return Shift(new - old, (new.date() - old.date()).days, into)


@dataclass(frozen=True)
class Clock:
    """A series repeats by the wall clock of `zone`, so that is where it is moved."""

    zone: tzinfo

    def moment(self, value: date) -> datetime:
        return in_zone(value, self.zone).astimezone(self.zone)

    def wall(self, value: date) -> datetime:
        return self.moment(value).replace(tzinfo=None)

    def same(self, one: date, other: date) -> bool:
        return not self.length(one, other)

    def length(self, start: date, end: date) -> timedelta:
        if not isinstance(start, datetime):
            return self.wall(end) - self.wall(start)
        return self.moment(end).astimezone(UTC) - self.moment(start).astimezone(UTC)

    def lasts(self, period: tuple[datetime, datetime | timedelta]) -> timedelta:
        start, end = period
        return end if isinstance(end, timedelta) else self.length(start, end)

    def end(self, start: date, length: timedelta) -> date:
        if not isinstance(start, datetime):
            return start + length
        return (self.moment(start).astimezone(UTC) + length).astimezone(self.zone)

    def shifted(self, value: date, shift: Shift) -> date:
        if not isinstance(value, datetime):
            return value + timedelta(shift.days)
        return in_zone(self.wall(value) + shift.by, shift.into or self.zone)
