"""The occurrences of one UID."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

import icalendar
import recurring_ical_events

from assistant.accounts.calendars import Event, ical, zones
from assistant.accounts.calendars.blocks import Block
from assistant.accounts.calendars.checks import MOMENTS, Unreadable, check_event, each, moment_of
from assistant.accounts.calendars.events import in_zone, to_event
from assistant.accounts.calendars.ids import original_of
from assistant.accounts.calendars.lengths import length_at
from assistant.accounts.calendars.mending import like, mend
from assistant.accounts.calendars.splitting import Fault, title_of
from assistant.owner import Owner

EARLIEST, LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_NEAR = timedelta(days=2)
_RECURRENCE = ("RRULE", "RDATE", "RECURRENCE-ID")
_SOURCE = "X-COUNTERSIGN-ENTRY"  # leads from an occurrence back to the entry that it was made of


@dataclass(frozen=True)
class Instance:
    event: Event  # its id and calendar are for the account to fill in
    original: date | None


class Series:
    """Nothing here raises over a bad entry: it is left out, and named in `faults`."""

    def __init__(self, calendar: Block, owner: Owner) -> None:
        self._owner = owner
        self.faults: list[Fault] = []
        self.title = title_of(calendar.named("VEVENT")[0])
        self._entries: list[icalendar.Component] = []
        for block in calendar.named("VEVENT"):
            try:
                check_event(entry := ical.component(block, calendar))
                self._entries.append(entry)
            except Exception as error:
                self.faults.append(Fault(_cause(error), title_of(block)))
        self._cancelled = calendar.value("METHOD").upper() == "CANCEL"
        self._zone_name = calendar.value("X-WR-TIMEZONE").strip()
        self._zone = zones.by_name(self._zone_name) if self._zone_name else None
        self.doubt: Fault | None = None  # it is shown, but perhaps at the wrong time
        try:
            self._first = mend(self._entries, self._zone)
            if cause := self._doubt():
                self.doubt = Fault(cause, self.title)
        except Exception as error:
            self._entries = []
            self.faults.append(Fault(_cause(error), self.title))
        self.recurring = any(name in entry for entry in self._entries for name in _RECURRENCE)
        # Of two with different SEQUENCEs, one is only an earlier version of the other.
        versions = {
            (entry.get("SEQUENCE"), moment_of(entry))
            for entry in self._entries
            if "RECURRENCE-ID" not in entry
        }
        if len(versions) > len(dict(versions)):
            self.faults.append(Fault("other events have its UID, and are hidden", self.title))

    def between(self, start: datetime, end: datetime) -> list[Instance]:
        # Floating times and all-day events take the zone of the period that is asked for.
        zone = self._owner.zone
        try:
            found = self._query.between(start.astimezone(zone), end.astimezone(zone))
            return [
                self._instance(entry)
                for entry in found
                if not self._cancelled and str(entry.get("STATUS")).strip().upper() != "CANCELLED"
            ]
        except Exception as error:
            self.faults.append(Fault(_cause(error), self.title))
            return []

    def is_readable(self) -> bool:
        """Whether any of it can be shown. Some faults of a rule appear only when it is used."""
        if not self.recurring:
            return bool(self._entries)
        known = len(self.faults)
        start = in_zone(moment_of(self._entries[0]), self._owner.zone)
        self.between(start, start)
        return len(self.faults) == known

    def find(self, original: str) -> Instance | None:
        """By its original start, as an id writes it."""
        if not self.recurring:
            return None if original else next(iter(self.between(EARLIEST, LATEST)), None)
        zone = self._owner.zone
        try:
            planned = in_zone(datetime.fromisoformat(original), zone)
            probes = [planned]
            for entry in self._entries:
                if moved := entry.get("RECURRENCE-ID"):
                    was = in_zone(moved.dt, zone)
                    if "RANGE" in moved.params or abs(was - planned) < _NEAR:
                        probes.append(planned + (in_zone(moment_of(entry), zone) - was))
            near = [it for probe in probes for it in self.between(probe - _NEAR, probe + _NEAR)]
        except (ValueError, OverflowError):
            return None
        return next((it for it in near if original_of(it.original) == original), None)

    @cached_property
    def _query(self) -> recurring_ical_events.CalendarQuery:
        alone = icalendar.Calendar()
        if self._zone:
            alone.add("X-WR-TIMEZONE", self._zone.key)
        for place, entry in enumerate(self._entries):
            entry[_SOURCE] = str(place)
        alone.subcomponents = self._entries
        return recurring_ical_events.of(alone)

    def _instance(self, entry: icalendar.Component) -> Instance:
        original = like(self._first, moment_of(entry, "RECURRENCE-ID"), self._zone)
        event = to_event(entry, self._owner, self.recurring)
        source = self._entries[int(str(entry[_SOURCE]))]
        start = in_zone(moment_of(entry), self._owner.zone)
        # The library adds the length to the wall clock, which is an hour out when that changes.
        timed = isinstance(moment_of(source), datetime)
        if timed and (length := length_at(source, start)) > timedelta():
            event = replace(
                event, end=(start.astimezone(UTC) + length).astimezone(self._owner.zone)
            )
        return Instance(event, original if self.recurring else None)

    def _doubt(self) -> str | None:
        for entry in self._entries:
            start, end = (
                moment_of(entry),
                moment_of(entry, "DTEND" if "DTEND" in entry else "DTSTART"),
            )
            floating = [
                value for name in MOMENTS for value in each(entry.get(name)) if _is_floating(value)
            ]
            if any(value.params.get("TZID") for value in floating):
                return "its TZID is unknown, so it is read as local time"
            if floating and self._zone_name and not self._zone:
                return "its X-WR-TIMEZONE is unknown, so it is read as local time"
            if "EXRULE" in entry:
                return "its EXRULE is not applied"
            zone = self._zone or self._owner.zone
            if in_zone(end, zone) < in_zone(start, zone):
                return "it ends before it starts"
        return None


def _is_floating(value: Any) -> bool:
    moments = [it.dt[0] if isinstance(it.dt, tuple) else it.dt for it in value.dts]
    return any(isinstance(moment, datetime) and not moment.tzinfo for moment in moments)


def _cause(error: Exception) -> str:
    """The libraries raise many kinds of error, and their messages quote the calendar."""
    return str(error) if isinstance(error, Unreadable) else "its times are not valid"
