"""An event as it is stored: one entry, or a master entry and its exceptions."""

import threading
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import TypeVar

from icalendar import Calendar, Component, Event, vCalAddress, vRecur

from assistant.accounts.calendars import NotEditable, rule_dates
from assistant.accounts.calendars.changes import Author, Details, Target
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.editing.notation import Listed, Notation
from assistant.accounts.calendars.editing.texts import description_of, text_of
from assistant.accounts.calendars.ical import extras, occurrences, parser, zones
from assistant.accounts.calendars.ical.entries import (
    check_event,
    each,
    first,
    length_at,
    listed,
    written_address,
)
from assistant.accounts.connecting import Unreadable

C = TypeVar("C", bound=Component)


@dataclass(frozen=True, eq=False)
class Series:
    calendar: Calendar  # its properties and its zones, without the entries
    entries: Sequence[Event]  # the master first
    author: Author

    @property
    def master(self) -> Event | None:
        """Someone who is invited to single occurrences has none."""
        return None if "RECURRENCE-ID" in self.entries[0] else self.entries[0]

    @property
    def exceptions(self) -> Sequence[Event]:
        return self.entries[1:] if self.master else self.entries

    @property
    def repeats(self) -> bool:
        head = self.entries[0]
        return bool(self.exceptions or head.get("RRULE") or head.get("RDATE"))

    @cached_property
    def organizer(self) -> vCalAddress | None:
        return next(filter(None, (first(entry, "ORGANIZER") for entry in self.entries)), None)

    @property
    def is_own(self) -> bool:
        return self.organizer is None or self.is_owner(self.organizer)

    @cached_property
    def clock(self) -> Notation:
        return self.clock_of(self.entries[0])

    def is_owner(self, party: vCalAddress) -> bool:
        return address_of(party) in self.author.own

    def guests(self, entry: Event) -> list[vCalAddress]:
        return [party for party in attendees_of(entry) if not self.is_owner(party)]

    def owner_in(self, entry: Event) -> list[vCalAddress]:
        """The owner may be an attendee under several addresses."""
        return [party for party in attendees_of(entry) if self.is_owner(party)]

    def clock_of(self, entry: Event) -> Notation:
        start = first(entry, "DTSTART")
        if not isinstance(start.dt, datetime):
            return Notation(self.author.zone, all_day=True)
        tzid, zone = start.params.get("TZID", ""), start.dt.tzinfo
        if tzid:
            return Notation(zone or self.author.zone, tzid)
        # Google writes UTC, and means the series to repeat in the calendar's zone.
        named = zones.by_name(str(first(self.calendar, "X-WR-TIMEZONE") or ""))
        return Notation(named or zone or self.author.zone, floating=zone is None)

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

    def listed(self, name: str) -> list[Listed]:
        """What the master's EXDATE or RDATE means."""
        clock = self.clock
        return [
            (it[0], clock.lasts(it))
            if isinstance(it, tuple)
            else (self.as_start(it) if clock.all_day else it)
            for it in listed(self.entries[0], name)
        ]

    def exclude(self, master: Event, which: date) -> None:
        master.add("EXDATE", self.clock.write_listed(self.as_start(which)))

    def original_start(self, exception: Event) -> date:
        return self.as_start(first(exception, "RECURRENCE-ID").dt)

    def new_exception(self, which: date) -> Event:
        """An entry for an occurrence, as the master alone would have it."""
        master, clock = self.entries[0], self.clock
        start = self.as_start(which)
        length = self.span(master)[1] if clock.all_day else self._length_at(master, start)
        entry = clone(master)
        for name in ("RRULE", "RDATE", "EXDATE", "EXRULE"):
            entry.pop(name, None)
        clock.set_span(entry, start, length)
        entry["RECURRENCE-ID"] = clock.write(start)
        return entry

    def details(self, entry: Event) -> Details:
        start, length = self.span(entry)
        start = start.astimezone(self.author.zone) if isinstance(start, datetime) else start
        zone = extras.zone_of(entry) or self._repeats_in
        return Details(
            text_of(entry, "SUMMARY"),
            start,
            Clock(self.author.zone).end(start, length),
            text_of(entry, "LOCATION"),
            description_of(entry),
            tuple(dict.fromkeys(map(address_of, self.guests(entry)))),
            rule_dates.text_of(rule) if (rule := first(entry, "RRULE")) else "",
            zone if isinstance(start, datetime) and zone != self.author.zone.key else "",
            extras.reminders_of(entry, Clock(self.author.zone).moment(start)),
            extras.link_of(entry),
        )

    def as_start(self, which: date) -> date:
        return occurrences.as_start(self._first_start, which, self.author.zone)

    @cached_property
    def _first_start(self) -> date | None:
        return self.span(self.master)[0] if self.master else None

    @cached_property
    def _repeats_in(self) -> str:
        """A single event in UTC is only a moment, but a series in UTC follows that clock."""
        return getattr(self.clock.zone, "key", "") if self.repeats and self.master else ""

    def _length_at(self, entry: Event, start: date) -> timedelta:
        return max(length_at(entry, self.clock_of(entry).moment(start)), timedelta())


@dataclass(frozen=True, eq=False)
class Selection:
    """The part of a series that a change is about."""

    series: Series
    named: date | None = None  # the RECURRENCE-ID of an occurrence; a single event has none
    whole_series: bool = False

    @property
    def one(self) -> date | None:
        """The occurrence, if it alone is meant."""
        return None if self.whole_series and self.series.master else self.named

    @cached_property
    def exception(self) -> Event | None:
        """The named occurrence's own entry, if it has one."""
        if self.named is None:
            return None
        series, start = self.series, self.series.as_start(self.named)
        found = (e for e in series.exceptions if series.clock.same(series.original_start(e), start))
        return next(found, None)

    @cached_property
    def entry(self) -> Event:
        """For a whole series, the named occurrence without what is special to it."""
        if self.named is None:
            return self.series.entries[0]
        return (self.one and self.exception) or self.series.new_exception(self.named)

    @property
    def entries(self) -> Sequence[Event]:
        return [self.entry] if self.one else self.series.entries

    @cached_property
    def details(self) -> Details:
        rule = "" if self.one else self.series.details(self.series.entries[0]).rule
        return replace(self.series.details(self.entry), rule=rule)

    def replaced_by(self, entries: Sequence[Event]) -> Series:
        """The series with these in place of the entries that are meant."""
        if not self.one:
            return replace(self.series, entries=entries)
        every = list(self.series.entries)
        place = next((n for n, entry in enumerate(every) if entry is self.exception), len(every))
        every[place : place + 1] = entries
        return replace(self.series, entries=every)


def select(version: str, target: Target, author: Author) -> Selection:
    series = Series(*_parsed(version, threading.get_ident()), author)
    return Selection(series, target.recurrence_id if series.repeats else None, target.whole_series)


@lru_cache(maxsize=4)
def _parsed(version: str, _thread: int) -> tuple[Calendar, Sequence[Event]]:
    """Without the entries that a higher SEQUENCE has replaced. Threads must not share its zones."""
    [calendar] = parser.parse(version.encode())
    latest: dict[date | None, Event] = {}
    for entry in sorted(calendar.events, key=sequence_of):
        try:
            check_event(entry)
        except Unreadable as cause:
            raise harmed(f"an entry cannot be read, as {cause}") from None
        which = first(entry, "RECURRENCE-ID").dt if "RECURRENCE-ID" in entry else None
        if which in latest and sequence_of(latest[which]) == sequence_of(entry):
            raise harmed("another event in it has the same UID")
        latest[which] = entry
    calendar.subcomponents = [*calendar.timezones]
    return calendar, tuple(sorted(latest.values(), key=lambda entry: "RECURRENCE-ID" in entry))


def harmed(cause: str) -> NotEditable:
    return NotEditable(
        f"Writing the file of this event could lose some of it: {cause}. "
        "Make the change in your calendar program, or repair the file."
    )


def check_separable(series: Series) -> None:
    if any("RANGE" in first(entry, "RECURRENCE-ID").params for entry in series.exceptions):
        raise NotEditable(
            "This series was changed from one occurrence onwards (RANGE=THISANDFUTURE), so a "
            "change could spill over to other occurrences. Make it in your calendar program."
        )


def rules_of(master: Event) -> list[vRecur]:
    return [rule for rule in each(master.get("RRULE")) if rule]


def is_cancelled(entry: Event) -> bool:
    return text_of(entry, "STATUS").strip().upper() == "CANCELLED"


def sequence_of(entry: Component) -> int:
    sequence = first(entry, "SEQUENCE")
    return int(sequence) if isinstance(sequence, int) else 0


def clone(component: C) -> C:
    """`deepcopy` would copy the zones too, and those that a file defines cannot be copied."""
    made = copy(component)
    made.clear()
    for name, values in component.items():
        for value in each(values):
            twin = copy(value)
            twin.params = value.params.copy()
            made.add(name, twin, encode=False)
    made.subcomponents = [clone(part) for part in component.subcomponents]
    return made


def address_of(party: vCalAddress) -> str:
    return written_address(party).strip().lower()


def attendees_of(entry: Component) -> list[vCalAddress]:
    return each(entry.get("ATTENDEE"))


def parties_of(entry: Component) -> list[vCalAddress]:
    return [*each(entry.get("ORGANIZER")), *attendees_of(entry)]


def set_attendees(entry: Component, attendees: Iterable[vCalAddress]) -> None:
    kept = list(attendees)
    entry.pop("ATTENDEE", None)
    for attendee in kept:
        entry.add("ATTENDEE", attendee)
