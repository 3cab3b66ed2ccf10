"""An event as it is stored: one entry, or a master entry and its exceptions."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event, vCalAddress

from assistant.accounts.calendars import mending, zones
from assistant.accounts.calendars.editing import rules
from assistant.accounts.calendars.editing.clock import Clock
from assistant.accounts.calendars.editing.entries import clone, first
from assistant.accounts.calendars.editing.parties import address_of, attendees_of, organizer_of
from assistant.accounts.calendars.lengths import length_at

REPEATING = ("RRULE", "RDATE", "EXDATE", "EXRULE")


@dataclass(frozen=True)
class Details:
    """What a person sees of an entry: times in the owner's zone, or days with the end exclusive."""

    title: str
    start: date
    end: date
    location: str = ""
    description: str = ""
    attendees: tuple[str, ...] = ()  # without the owner
    rule: str = ""


@dataclass(frozen=True)
class Series:
    calendar: Calendar  # the entries of one UID, and the zones that they use
    zone: ZoneInfo  # the owner's
    own: frozenset[str]  # the owner's addresses, in lower case

    def copy(self) -> "Series":
        return replace(self, calendar=clone(self.calendar))

    @property
    def entries(self) -> list[Event]:
        """The master first."""
        return sorted(self.calendar.events, key=lambda entry: "RECURRENCE-ID" in entry)

    @property
    def master(self) -> Event | None:
        """Someone who is invited to single occurrences has none."""
        return next((entry for entry in self.entries if "RECURRENCE-ID" not in entry), None)

    @property
    def exceptions(self) -> list[Event]:
        return [entry for entry in self.entries if "RECURRENCE-ID" in entry]

    @property
    def repeats(self) -> bool:
        first = self.entries[0]
        return bool(self.exceptions or first.get("RRULE") or first.get("RDATE"))

    @property
    def organizer(self) -> vCalAddress | None:
        return next(filter(None, map(organizer_of, self.entries)), None)

    @property
    def is_own(self) -> bool:
        return self.organizer is None or self.is_owner(self.organizer)

    @property
    def clock(self) -> Clock:
        return self.clock_of(self.entries[0])

    def is_owner(self, party: vCalAddress) -> bool:
        return address_of(party) in self.own

    def guests(self, entry: Event) -> list[vCalAddress]:
        return [party for party in attendees_of(entry) if not self.is_owner(party)]

    def clock_of(self, entry: Event) -> Clock:
        start = first(entry, "DTSTART")
        if not isinstance(start.dt, datetime):
            return Clock(self.zone, all_day=True)
        tzid, zone = start.params.get("TZID", ""), start.dt.tzinfo
        if tzid:
            return Clock(zone or self.zone, tzid)
        # Google writes UTC, and means the series to repeat in the calendar's zone.
        named = zones.by_name(str(first(self.calendar, "X-WR-TIMEZONE") or ""))
        return Clock(named or zone or self.zone, floating=zone is None)

    def span(self, entry: Event) -> tuple[date, timedelta]:
        """The start and the length."""
        start, clock = first(entry, "DTSTART").dt, self.clock_of(entry)
        if not clock.all_day:
            return clock.moment(start), self._length_at(entry, start)
        length = timedelta()
        if "DTEND" in entry:
            length = clock.length(start, first(entry, "DTEND").dt)
        elif "DURATION" in entry:
            length = first(entry, "DURATION").dt
        return start, timedelta(max(length.days, 1))

    def set_span(self, entry: Event, start: date, length: timedelta) -> None:
        clock = self.clock_of(entry)
        entry["DTSTART"], entry["DTEND"] = clock.write(start), clock.write(clock.end(start, length))
        entry.pop("DURATION", None)
        if not length:
            del entry["DTEND"]  # it must be later than the start

    def exclude(self, master: Event, which: date) -> None:
        master.add("EXDATE", self.clock.write_listed(self.as_start(which)))

    def exception(self, which: date) -> Event | None:
        for entry in self.exceptions:
            if self.clock.same(self.original_start(entry), self.as_start(which)):
                return entry
        return None

    def original_start(self, exception: Event) -> date:
        return self.as_start(first(exception, "RECURRENCE-ID").dt)

    def slot(self, which: date) -> Event:
        """A new entry for an occurrence, as the master alone would have it."""
        master, clock = self.entries[0], self.clock
        start = self.as_start(which)
        length = self.span(master)[1] if clock.all_day else self._length_at(master, start)
        entry = clone(master)
        for name in REPEATING:
            entry.pop(name, None)
        self.set_span(entry, start, length)
        entry["RECURRENCE-ID"] = clock.write(start)
        return entry

    def details(self, entry: Event) -> Details:
        start, length = self.span(entry)
        start = start.astimezone(self.zone) if isinstance(start, datetime) else start
        return Details(
            str(first(entry, "SUMMARY") or ""),
            start,
            Clock(self.zone).end(start, length),
            str(first(entry, "LOCATION") or ""),
            str(first(entry, "DESCRIPTION") or ""),
            tuple(dict.fromkeys(map(address_of, self.guests(entry)))),
            rules.text_of(rule) if (rule := first(entry, "RRULE")) else "",
        )

    def as_start(self, which: date) -> date:
        return mending.like(self.span(self.master)[0] if self.master else None, which, self.zone)

    def _length_at(self, entry: Event, start: date) -> timedelta:
        return max(length_at(entry, self.clock_of(entry).moment(start)), timedelta())
