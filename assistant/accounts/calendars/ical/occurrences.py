"""The occurrences of one UID, as the owner sees them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from math import inf
from typing import Any

import icalendar
import recurring_ical_events
from dateutil.rrule import rrulestr

from assistant.accounts.calendars import Event
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.ical import extras, parser, zones
from assistant.accounts.calendars.ical.blocks import Block, Fault, title_of
from assistant.accounts.calendars.ical.entries import (
    HOLD,
    MOMENTS,
    check_event,
    day_of,
    each,
    excluding_rules,
    length_at,
    moment_of,
    written_address,
)
from assistant.accounts.calendars.ids import original_of
from assistant.accounts.calendars.privacy import is_marked
from assistant.accounts.connecting import Unreadable
from assistant.owner import Owner

EARLIEST, LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_NEAR = timedelta(days=2)
_RECURRENCE = ("RRULE", "RDATE", "RECURRENCE-ID")
_SOURCE = "X-COUNTERSIGN-ENTRY"  # leads from an occurrence back to the entry that it was made of


@dataclass(frozen=True)
class Instance:
    event: Event  # its id and calendar are for the account to fill in
    original: date | None


class Occurrences:
    """Nothing here raises over a bad entry: it is left out, and named in `faults`."""

    def __init__(self, calendar: Block, owner: Owner) -> None:
        self._owner = owner
        self.faults: list[Fault] = []
        self.title = title_of(calendar.named("VEVENT")[0])
        self._entries: list[icalendar.Component] = []
        find_zone = zones.finder(calendar)
        masters = [it for it in calendar.named("VEVENT") if not it.value("RECURRENCE-ID")]
        all_private = any(map(is_marked, (calendar, *masters)))
        self._private: list[bool] = []  # by entry
        for block in calendar.named("VEVENT"):
            try:
                check_event(entry := parser.component(block, find_zone))
                self._entries.append(entry)
                self._private.append(all_private or is_marked(block))
            except Exception as error:
                self.faults.append(Fault(_cause(error), title_of(block)))
        self._cancelled = calendar.value("METHOD").upper() == "CANCEL"
        self._zone_name = calendar.value("X-WR-TIMEZONE").strip()
        self._zone = zones.by_name(self._zone_name) if self._zone_name else None
        self.doubt: Fault | None = None  # it is shown, but perhaps at the wrong time
        try:
            self._first = _mend(self._entries, self._zone)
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
            found = self._without_excluded(found)
            return [self._instance(entry) for entry in found if not self._is_cancelled(entry)]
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

    def _without_excluded(self, found: list[icalendar.Component]) -> list[icalendar.Component]:
        """The library knows no EXRULE. An occurrence with an entry of its own stays."""
        for place, source in enumerate(self._entries):
            if "EXRULE" in source and "RECURRENCE-ID" not in source:
                own = [entry for entry in found if str(entry[_SOURCE]) == str(place)]
                gone = set(map(id, _excluded(source, own, self._zone)))
                found = [entry for entry in found if id(entry) not in gone]
        return found

    def _is_cancelled(self, entry: icalendar.Component) -> bool:
        """Calling a series off calls off its exceptions, but for those that were changed since."""
        outlasts = entry.get("SEQUENCE", 0) > self._called_off_at
        return self._cancelled or _says_cancelled(entry) or not outlasts

    @cached_property
    def _called_off_at(self) -> float:
        """The SEQUENCE at which the series was cancelled, if it was."""
        masters = [entry for entry in self._entries if "RECURRENCE-ID" not in entry]
        latest = max(masters, key=lambda entry: entry.get("SEQUENCE", 0), default=None)
        return float(latest.get("SEQUENCE", 0)) if latest and _says_cancelled(latest) else -inf

    def _instance(self, entry: icalendar.Component) -> Instance:
        original = as_start(self._first, moment_of(entry, "RECURRENCE-ID"), self._zone)
        source = self._entries[place := int(str(entry[_SOURCE]))]
        event = _to_event(entry, source, self._owner, self.recurring)
        event = replace(event, private=True) if self._private[place] else event
        start = in_zone(moment_of(entry), self._owner.zone)
        # The library adds the length to the wall clock, which is an hour out when that changes.
        timed = isinstance(moment_of(source), datetime)
        if timed and (length := length_at(source, start)) > timedelta():
            end = start.astimezone(UTC) + length
            event = replace(event, end=end.astimezone(self._owner.zone))
        return Instance(event, original if self.recurring else None)

    def _doubt(self) -> str | None:
        for entry in self._entries:
            start = moment_of(entry)
            end = moment_of(entry, "DTEND") if "DTEND" in entry else start
            floating = [
                value for name in MOMENTS for value in each(entry.get(name)) if _is_floating(value)
            ]
            if any(value.params.get("TZID") for value in floating):
                return "its TZID is unknown, so it is read as local time"
            if floating and self._zone_name and not self._zone:
                return "its X-WR-TIMEZONE is unknown, so it is read as local time"
            try:
                excluding_rules(entry)
            except Unreadable as error:
                return str(error)
            zone = self._zone or self._owner.zone
            if in_zone(end, zone) < in_zone(start, zone):
                return "it ends before it starts"
        return None


def _excluded(
    master: icalendar.Component, found: list[icalendar.Component], zone: tzinfo | None
) -> list[icalendar.Component]:
    """Rules go by the wall clock of the series."""
    first = moment_of(master)
    own_zone = getattr(first, "tzinfo", None)
    clock = zone if zone and str(own_zone) in ("None", "UTC") else own_zone

    def wall(moment: date) -> datetime:
        if not isinstance(moment, datetime):
            return datetime.combine(moment, time())
        return (moment.astimezone(clock) if clock and moment.tzinfo else moment).replace(
            tzinfo=None
        )

    starts = [wall(moment_of(entry)) for entry in found]
    gone: set[datetime] = set()
    with suppress(Unreadable):  # which the event's doubt tells
        for rule in excluding_rules(master) if found else ():
            until = rule.pop("UNTIL", None)
            last = wall(_until(until[0], master, zone)) if until else max(starts)
            dates = rrulestr(rule.to_ical().decode(), dtstart=wall(first))  # type: ignore[no-untyped-call]
            gone.update(dates.between(min(starts), min(last, max(starts)), inc=True))
    return [entry for entry, start in zip(found, starts, strict=True) if start in gone]


def _is_floating(value: Any) -> bool:
    moments = [it.dt[0] if isinstance(it.dt, tuple) else it.dt for it in value.dts]
    return any(isinstance(moment, datetime) and not moment.tzinfo for moment in moments)


def _cause(error: Exception) -> str:
    """The libraries raise many kinds of error, and their messages quote the calendar."""
    return str(error) if isinstance(error, Unreadable) else "its times are not valid"


def _to_event(
    entry: icalendar.Component, source: icalendar.Component, owner: Owner, recurring: bool
) -> Event:
    """`source` is the stored entry that this occurrence was made of."""
    first = moment_of(entry)
    all_day = not isinstance(first, datetime)
    start = in_zone(first, owner.zone).astimezone(owner.zone)
    end = in_zone(moment_of(entry, "DTEND"), owner.zone).astimezone(owner.zone)
    attendees = each(entry.get("ATTENDEE"))
    people = [*each(entry.get("ORGANIZER")), *attendees]
    answers = [
        str(attendee.params.get("PARTSTAT", "needs-action")).lower()
        for attendee in attendees
        if owner.has_address(written_address(attendee))
    ]
    answer, zone = next(iter(answers), ""), extras.zone_of(source)
    # Outlook's "show as". In an invitation it is tentative only until that is answered.
    shown_as = _text(entry, "X-MICROSOFT-CDO-BUSYSTATUS").upper()
    free = _text(entry, "TRANSP").upper() == "TRANSPARENT" or (
        shown_as == "FREE" and "TRANSP" not in entry
    )
    return Event(
        id="",
        title=_text(entry, "SUMMARY") or "(no title)",
        start=start,
        # Some programs end a one-day event on the day that it starts.
        end=max(end, start + timedelta(days=1)) if all_day else end,
        location=_text(entry, "LOCATION"),
        attendees=tuple(filter(None, map(written_address, attendees))),
        all_day=all_day,
        busy=not free and answer != "declined",
        description=_text(entry, "DESCRIPTION"),
        organizer=next(map(written_address, each(entry.get("ORGANIZER"))), ""),
        recurring=recurring,
        answer=answer,
        names=" ".join(str(person.params["CN"]) for person in people if "CN" in person.params),
        answers=extras.answers_of(entry),
        link=extras.link_of(entry),
        reminders=extras.reminders_of(source, in_zone(moment_of(source), owner.zone)),
        zone="" if zone == owner.zone.key else zone,
        tentative="TENTATIVE" in (_text(entry, "STATUS").upper(), "" if answer else shown_as),
        hold=_text(entry, HOLD),
    )


def _says_cancelled(entry: icalendar.Component) -> bool:
    return _text(entry, "STATUS").upper() == "CANCELLED"


def _text(entry: icalendar.Component, name: str) -> str:
    return str(next(iter(each(entry.get(name))), "")).strip()


def _mend(entries: list[icalendar.Component], zone: tzinfo | None) -> date | None:
    """Say in the standard's way what some programs mean, by changing the entries in place.

    Returns the start of the series, if its master is there.
    """
    if all("RECURRENCE-ID" in entry for entry in entries):
        # Lotus Notes writes a series as a change to all of itself.
        for entry in entries[:1]:
            if "RANGE" in entry["RECURRENCE-ID"].params and {"RDATE", "RRULE"} & set(entry):
                del entry["RECURRENCE-ID"]
    first = next((moment_of(entry) for entry in entries if "RECURRENCE-ID" not in entry), None)
    for entry in entries:
        if not isinstance(entry.get("SEQUENCE"), int):
            entry.pop("SEQUENCE", None)
        for rule in each(entry.get("RRULE")):
            if "UNTIL" in rule:
                rule["UNTIL"] = [_until(rule["UNTIL"][0], entry, zone)]
        for original in each(entry.get("RECURRENCE-ID")):
            original.dt = as_start(first, original.dt, zone)
        if first and not isinstance(first, datetime):
            for line in (*each(entry.get("EXDATE")), *each(entry.get("RDATE"))):
                for value in line.dts:
                    value.dt = day_of(value.dt)
    return first


def as_start(first: date | None, moment: date, zone: tzinfo | None) -> date:
    """The start that `moment` names in a series that begins at `first`.

    Exchange names a day of an all-day series by its midnight, and others do the reverse.
    """
    if first is None:
        return moment
    if not isinstance(first, datetime):
        return day_of(moment)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, first.time())
    if moment.tzinfo is None:
        return moment.replace(tzinfo=first.tzinfo or zone)
    return moment.astimezone(first.tzinfo) if first.tzinfo else moment


def _until(until: date, entry: icalendar.Component, zone: tzinfo | None) -> date:
    start = moment_of(entry)
    if not isinstance(start, datetime):
        return day_of(until) if "X-MICROSOFT-CDO-ALLDAYEVENT" in entry else until
    # A day or a floating time is meant in the event's zone, but would be taken as UTC.
    last = until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))
    zone = start.tzinfo or zone
    if last.tzinfo or zone is None or last.year == date.max.year:
        return last
    return last.replace(tzinfo=zone).astimezone(UTC)
