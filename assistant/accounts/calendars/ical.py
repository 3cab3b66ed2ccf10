"""Events to and from iCalendar (RFC 5545)."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from assistant.accounts.calendars import Event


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


def read(content: bytes, start: datetime, end: datetime, zone: ZoneInfo) -> Iterator[Event]:
    """The occurrences in the period. Raises if the content is not a whole, sound calendar."""
    calendars = icalendar.Calendar.from_ical(_as_utf8(content), multiple=True)
    if not calendars:
        raise ValueError("it holds no calendar")
    for calendar in calendars:
        for entry in calendar.walk("VEVENT"):
            _refuse_endless(entry)
        # Floating times and all-day events take the zone of the period that is asked for.
        found = recurring_ical_events.of(calendar).between(
            start.astimezone(zone), end.astimezone(zone)
        )
        for entry in found:
            if str(entry.get("status", "")).upper() != "CANCELLED":
                yield _event(entry, zone)


def _as_utf8(content: bytes) -> bytes:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16").encode()
    return content


def _refuse_endless(entry: icalendar.Component) -> None:
    """Such a rule takes minutes to expand, and every page and check would wait for it."""
    for rule in _each(entry.get("rrule")):
        if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())):
            raise ValueError("an event repeats every second or minute")


def _event(entry: icalendar.Event, zone: ZoneInfo) -> Event:
    start, end = _moment(entry.start, zone), _moment(entry.end, zone)
    occurrence = f"{entry.get('uid')}/{entry.get('recurrence-id', entry['dtstart']).dt}"
    return Event(
        id=f"evt_{hashlib.sha256(occurrence.encode()).hexdigest()[:16]}",
        title=str(entry.get("summary", "")) or "(no title)",
        start=start,
        end=end,
        location=str(entry.get("location", "")),
        attendees=tuple(attendee.email for attendee in _each(entry.get("attendee"))),
        all_day=not isinstance(entry.start, datetime),
        busy=str(entry.get("transp", "")).upper() != "TRANSPARENT",
    )


def _moment(value: date, zone: ZoneInfo) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _each(value: Any) -> list[Any]:
    """icalendar gives None, one value or a list, by how often a property appears."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
