"""A series out of a stored object and back in. All else in the object keeps its lines."""

from collections.abc import Sequence
from datetime import date

from icalendar import Calendar, Event

from assistant.accounts.calendars import ical
from assistant.accounts.calendars.blocks import Block, outline
from assistant.accounts.calendars.checks import Unreadable, check_event
from assistant.accounts.calendars.editing import NotEditable
from assistant.accounts.calendars.editing.entries import first, sequence_of
from assistant.accounts.calendars.editing.series import Series
from assistant.accounts.calendars.editing.writing import calendar_of
from assistant.accounts.calendars.splitting import split


def extract(content: bytes, uid: str) -> str:
    """The entries of one UID with their zones, which no change to another event alters."""
    pieces, faults = split(content)
    if faults:
        raise _harmed(faults[0].cause)
    found = [piece.calendar for piece in pieces if piece.uid == uid]
    if len(found) != 1:
        raise _harmed("another event in it has the same UID")
    return found[0].to_ical().decode()


def parse(text: str) -> Calendar:
    """What `extract` gave, without the entries that a higher SEQUENCE has replaced."""
    [calendar] = ical.parse(text.encode())
    latest: dict[date | None, Event] = {}
    for entry in sorted(calendar.events, key=sequence_of):
        try:
            check_event(entry)
        except Unreadable as cause:
            raise _harmed(f"an entry cannot be read, as {cause}") from None
        which = first(entry, "RECURRENCE-ID").dt if "RECURRENCE-ID" in entry else None
        if which in latest and sequence_of(latest[which]) == sequence_of(entry):
            raise _harmed("another event in it has the same UID")
        latest[which] = entry
    calendar.subcomponents = [*calendar.timezones, *latest.values()]
    return calendar


def new(series: Series) -> bytes:
    return bytes(calendar_of(series.entries, series.calendar).to_ical())


def spliced(content: bytes, uid: str, entries: Sequence[Event]) -> bytes | None:
    """The object with these entries for the UID's own, or None if that leaves nothing in it."""
    written = [outline(entry.to_ical(sorted=False))[0].children[0] for entry in entries]
    calendars = outline(content)
    for calendar in calendars:
        places = [place for place, part in enumerate(calendar.children) if _has(part, uid)]
        if places:
            rest = [part for part in calendar.children[places[0] :] if not _has(part, uid)]
            calendar.children[places[0] :] = [*written, *rest]
    kept = [each for each in calendars if len(each.children) > len(each.named("VTIMEZONE"))]
    return b"".join(calendar.to_ical() for calendar in kept) or None


def _has(part: Block, uid: str) -> bool:
    return part.name == "VEVENT" and part.value("UID") == uid


def _harmed(cause: str) -> NotEditable:
    return NotEditable(
        f"Writing the file of this event could lose some of it: {cause}. "
        "Make the change in your calendar program, or repair the file."
    )
