"""What an organizer's cancellation (RFC 5546, 3.2.5) makes of the entries of an event."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.ical import parser, zones
from assistant.accounts.calendars.ical.blocks import Block, name_of


def cancelled(held: Block, message: Block) -> list[Block]:
    """The entries are marked, and none is removed, so an older invitation brings none back."""
    if organizers(held) != organizers(message):
        raise NotEditable("it is a cancellation by someone other than the event's organizer")
    entries = [(original, replace(entry)) for original, entry in by_original(held)]
    for original, notice in by_original(message):
        line = next((each for each in notice.lines if name_of(each) == "RECURRENCE-ID"), "")
        if isinstance(original, str) or "RANGE=" in line.upper():
            raise NotEditable("it cancels a range of occurrences, or one that cannot be read")
        own = [entry for start, entry in entries if start == original]
        masters = [entry for start, entry in entries if start is None]
        if _sequence(notice) < max(map(_sequence, own or masters), default=0):
            raise NotEditable("it is a cancellation that is older than the calendar's version")
        if original is None:
            own = [entry for _, entry in entries]
        elif not own:
            start = f"DTSTART{line[len('RECURRENCE-ID') :]}"
            named = [each for each in notice.lines if name_of(each) in ("UID", "ORGANIZER")]
            own = [Block("VEVENT", [*named, line, start], whole=True)]
            entries.append((original, own[0]))
        for entry in own:
            entry.put("STATUS", "CANCELLED")
            entry.put("SEQUENCE", str(max(_sequence(notice), _sequence(entry))))
    return [entry for _, entry in entries]


def by_original(calendar: Block) -> Iterator[tuple[date | str | None, Block]]:
    """Each entry with its RECURRENCE-ID, which the master lacks."""
    find_zone = zones.finder(calendar)
    for entry in calendar.named("VEVENT"):
        value = parser.component(entry, find_zone).get("RECURRENCE-ID")
        yield None if value is None else getattr(value, "dt", str(value)), entry


def organizers(calendar: Block) -> set[str]:
    return {entry.value("ORGANIZER").lower() for entry in calendar.named("VEVENT")}


def _sequence(entry: Block) -> int:
    number = entry.value("SEQUENCE").strip()
    return int(number[:9]) if number.isdecimal() else 0
