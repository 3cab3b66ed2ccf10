"""Writing the times of an entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from icalendar import Event, vDDDLists, vDDDTypes

from assistant.accounts.calendars.changes import Author, Details
from assistant.accounts.calendars.clock import Clock

Listed = date | tuple[date, timedelta]  # in EXDATE or RDATE: a start, perhaps with a length


def start_of(value: Listed) -> date:
    return value[0] if isinstance(value, tuple) else value


@dataclass(frozen=True)
class Notation(Clock):
    """How an entry writes its times: as days, floating, in UTC or with a TZID."""

    tzid: str = ""
    floating: bool = False
    all_day: bool = False

    @staticmethod
    def of(details: Details, author: Author) -> "Notation":
        """In the zone that the event lives in."""
        zone = details.home(author.zone)
        return Notation(zone, "" if zone.key == "UTC" else zone.key)

    def at(self, wall: datetime) -> date:
        return wall.date() if self.all_day else self.moment(wall)

    def as_written(self, value: date) -> date:
        if not isinstance(value, datetime):
            return value
        local = self.moment(value)
        if self.floating:
            return local.replace(tzinfo=None)
        # A wall time that happens twice is read as the first, so the second needs UTC.
        return local if self.tzid and not local.fold else local.astimezone(UTC)

    def write(self, value: date) -> vDDDTypes:
        written = vDDDTypes(moment := self.as_written(value))
        if self.tzid and getattr(moment, "tzinfo", None) is self.zone:
            written.params["TZID"] = self.tzid  # the name that the file's VTIMEZONE goes by
        return written

    def write_listed(self, value: Listed) -> vDDDLists:
        if isinstance(value, tuple):
            start, length = value
            listed = vDDDLists([(self.moment(start).astimezone(UTC), length)])
            listed.params["VALUE"] = "PERIOD"
            return listed
        written = self.write(value)
        listed = vDDDLists([written.dt])
        listed.params.update(written.params)
        return listed

    def set_listed(self, master: Event, name: str, values: Iterable[Listed]) -> None:
        master.pop(name, None)
        for value in values:
            master.add(name, self.write_listed(value))

    def set_span(self, entry: Event, start: date, length: timedelta) -> None:
        entry["DTSTART"], entry["DTEND"] = self.write(start), self.write(self.end(start, length))
        entry.pop("DURATION", None)
        if not length:
            del entry["DTEND"]  # it must be later than the start
