"""Events to and from iCalendar (RFC 5545)."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from assistant.accounts.calendars import Event
from assistant.accounts.calendars.checks import (
    Unreadable,
    check_advances,
    check_event,
    each,
    has_unknown_zone,
)

# The most that two zones' clocks differ by.
_ZONE_SPREAD = timedelta(hours=26)
_TITLE_WIDTH = 60


@dataclass(frozen=True)
class Fault:
    """What is wrong with an event, or with the whole file. Only `cause` is fit for a log."""

    cause: str
    event: str = ""


def write(event: Event, organizer: str, now: datetime) -> bytes:
    entry = icalendar.Event()
    entry.add("uid", event.id)
    entry.add("dtstamp", now.astimezone(UTC))
    entry.add("summary", event.title)
    entry.add("dtstart", event.start.astimezone(UTC))
    entry.add("dtend", event.end.astimezone(UTC))
    if event.location:
        entry.add("location", event.location)
    if event.attendees:
        entry.add("organizer", f"mailto:{organizer}")
    for attendee in event.attendees:
        entry.add("attendee", f"mailto:{attendee}")
    calendar = icalendar.Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//Countersign//EN")
    calendar.add_component(entry)
    return bytes(calendar.to_ical())


def read(
    content: bytes, source: str, start: datetime, end: datetime, zone: ZoneInfo
) -> Iterator[Event | Fault]:
    """The occurrences in the period, and the faults. `source` keeps ids apart between files."""
    try:
        calendars = _parse(content)
    # The parsers raise many kinds of error, and their messages quote the calendar.
    except Exception as error:
        yield Fault(_cause(error, "it is not valid iCalendar"))
        return
    # Floating times and all-day events take the zone of the period that is asked for.
    start, end = start.astimezone(zone), end.astimezone(zone)
    for number, calendar in enumerate(calendars):
        for uid, entries in _by_uid(calendar).items():
            try:
                series = _series(calendar, entries)
                yield from [
                    _event(entry, f"{source}/{number}/{uid}", zone)
                    for entry in series.between(start, end)
                    if str(entry.get("status", "")).upper() != "CANCELLED"
                ]
                if any(map(has_unknown_zone, entries)) and series.between(
                    start - _ZONE_SPREAD, end + _ZONE_SPREAD
                ):
                    yield Fault("its TZID is unknown, so it is read as local time", _name(entries))
            except Exception as error:
                yield Fault(_cause(error, "its times or attendees are not valid"), _name(entries))


def _parse(content: bytes) -> list[icalendar.Component]:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16").encode()
    if not content.strip():
        raise Unreadable("it is empty")
    calendars = icalendar.Calendar.from_ical(content, multiple=True)
    if not calendars:
        raise Unreadable("it is cut off before END:VCALENDAR")
    for calendar in calendars:
        for observance in (*calendar.walk("STANDARD"), *calendar.walk("DAYLIGHT")):
            check_advances(observance)
    return list(calendars)


def _by_uid(calendar: icalendar.Component) -> dict[str, list[icalendar.Component]]:
    """A series and its exceptions share a UID. An event with none stands alone."""
    groups = defaultdict(list)
    for position, entry in enumerate(calendar.walk("VEVENT")):
        groups[str(entry.get("uid") or position)].append(entry)
    return groups


def _series(
    calendar: icalendar.Component, entries: list[icalendar.Component]
) -> recurring_ical_events.CalendarQuery:
    # The calendar's own properties come along, because X-WR-TIMEZONE moves its events.
    alone = icalendar.Calendar(calendar)
    for entry in entries:
        check_event(entry)
        alone.add_component(entry)
    return recurring_ical_events.of(alone)


def _cause(error: Exception, otherwise: str) -> str:
    return str(error) if isinstance(error, Unreadable) else otherwise


def _name(entries: list[icalendar.Component]) -> str:
    name = " ".join(str(entries[0].get("summary") or entries[0].get("uid", "")).split())
    return (f"{name[:_TITLE_WIDTH]}…" if len(name) > _TITLE_WIDTH else name) or "(no title)"


def _event(entry: icalendar.Event, series: str, zone: ZoneInfo) -> Event:
    start, end = _moment(entry.start, zone), _moment(entry.end, zone)
    occurrence = f"{series}/{entry.get('recurrence-id', entry['dtstart']).dt}"
    return Event(
        id=f"evt_{hashlib.sha256(occurrence.encode()).hexdigest()[:16]}",
        title=str(entry.get("summary", "")) or "(no title)",
        start=start,
        end=end,
        location=str(entry.get("location", "")),
        attendees=tuple(attendee.email for attendee in each(entry.get("attendee"))),
        all_day=not isinstance(entry.start, datetime),
        busy=str(entry.get("transp", "")).upper() != "TRANSPARENT",
    )


def _moment(value: date, zone: ZoneInfo) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
