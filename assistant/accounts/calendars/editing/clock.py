"""Times in the notation that an event already uses: days, floating, UTC or with a TZID."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from icalendar import vDDDLists, vDDDTypes

Period = tuple[date, timedelta]


@dataclass(frozen=True)
class Clock:
    """A series repeats by the wall clock of `zone`, so that is where it is moved."""

    zone: tzinfo
    tzid: str = ""
    floating: bool = False
    all_day: bool = False

    def moment(self, value: date) -> datetime:
        if not isinstance(value, datetime):
            return datetime.combine(value, time(), self.zone)
        return value.astimezone(self.zone) if value.tzinfo else value.replace(tzinfo=self.zone)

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

    def shifted(self, value: date, shift: "Shift") -> date:
        if not isinstance(value, datetime):
            return value + timedelta(shift.days)
        return self.moment(self.wall(value) + shift.by)

    def write(self, value: date) -> vDDDTypes:
        if not isinstance(value, datetime):
            return vDDDTypes(value)
        local = self.moment(value)
        if self.floating:
            return vDDDTypes(local.replace(tzinfo=None))
        # A wall time that happens twice is read as the first, so the second needs UTC.
        if not self.tzid or local.fold:
            return vDDDTypes(local.astimezone(UTC))
        written = vDDDTypes(local)
        written.params["TZID"] = self.tzid  # the name that the file's VTIMEZONE goes by
        return written

    def write_listed(self, value: date | Period) -> vDDDLists:
        """For EXDATE and RDATE."""
        if isinstance(value, tuple):
            start, length = value
            listed = vDDDLists([(self.moment(start).astimezone(UTC), length)])
            listed.params["VALUE"] = "PERIOD"
            return listed
        written = self.write(value)
        listed = vDDDLists([written.dt])
        listed.params.update(written.params)
        return listed


@dataclass(frozen=True)
class Shift:
    """A move on the wall clock. From 23:00 to 01:00 it is two hours, and yet one day."""

    by: timedelta
    days: int

    @staticmethod
    def between(old: datetime, new: datetime) -> "Shift":
        return Shift(new - old, (new.date() - old.date()).days)
