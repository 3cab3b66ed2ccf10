"""A series out of a stored object and back in. All else in the object keeps its lines."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event, Timezone, vDDDTypes, vText

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.editing.records import FOUND, RECEIVED, stamp_of
from assistant.accounts.calendars.editing.series import Series, harmed
from assistant.accounts.calendars.editing.zone_rules import definition_of
from assistant.accounts.calendars.ical.blocks import Block, Fault, Piece, outline
from assistant.accounts.calendars.ical.entries import MOMENTS, each
from assistant.accounts.calendars.ical.occurrences import Instance, Occurrences
from assistant.owner import Owner

# It holds the key of the change that wrote an entry, which shows later that the write was made.
SEAL = "X-COUNTERSIGN-ACTION"


def version_of(uid: str, pieces: Sequence[Piece], faults: Sequence[Fault]) -> str:
    """The entries of one UID with their zones, which no change to another event alters."""
    if faults:
        raise harmed(faults[0].cause)
    found = [piece.calendar for piece in pieces if piece.uid == uid]
    if len(found) != 1:
        raise harmed("another event in it has the same UID")
    return found[0].to_ical().decode()


def sealed(series: Series, touched: Sequence[Event], key: str) -> Series:
    copies = {id(entry): copy(entry) for entry in touched}
    for entry in copies.values():
        entry[SEAL] = vText(key)
        if not (series.is_own or RECEIVED in entry):
            entry.setdefault(FOUND, vText(stamp_of(entry) or "0"))
        entry["DTSTAMP"] = entry["LAST-MODIFIED"] = vDDDTypes(datetime.now(UTC))
    return replace(series, entries=[copies.get(id(entry), entry) for entry in series.entries])


def is_sealed(content: bytes, key: str) -> bool:
    entries = (entry for calendar in outline(content) for entry in calendar.named("VEVENT"))
    return any(entry.value(SEAL) == key for entry in entries)


def as_lines(series: Series) -> Block:
    """The series as it would be stored."""
    [calendar] = outline(series.calendar.to_ical())
    for zone in _undefined(series.entries, series.calendar):
        calendar.children += outline(zone.to_ical())[0].children
    for entry in series.entries:
        calendar.children += outline(entry.to_ical(sorted=False))[0].children
    return calendar


def read_back(calendar: Block, owner: Owner, start: datetime, end: datetime) -> list[Instance]:
    """The occurrences of a series that is not stored yet, as the account would list them."""
    reader = Occurrences(calendar, owner)
    found = reader.between(start, end)
    if reader.faults:
        raise NotEditable(
            f"The event could not be read after this change: {reader.faults[0].cause}. "
            "Make the change in your calendar program."
        )
    return found


def has_occurrences(series: Series, lines: Block, owner: Owner) -> bool:
    if not (starts := [series.clock.moment(series.span(entry)[0]) for entry in series.entries]):
        return False
    # A series may have no end, so the search widens only while it finds nothing.
    first, last = min(starts), max(starts)
    ends = ((first, 10), (last, 400), (last, 40_000))
    return any(read_back(lines, owner, first, end + timedelta(days)) for end, days in ends)


def spliced(
    content: bytes, uid: str, entries: Sequence[Block], zones: Sequence[Block]
) -> bytes | None:
    """The object with these entries for the UID's own, or None if that leaves nothing in it.

    It gains those of the zones that it does not define yet.
    """
    calendars = outline(content)
    for calendar in calendars:
        places = [place for place, part in enumerate(calendar.children) if _has(part, uid)]
        if places:
            rest = [part for part in calendar.children[places[0] :] if not _has(part, uid)]
            defined = {zone.value("TZID") for zone in calendar.named("VTIMEZONE")}
            new = [zone for zone in zones if zone.value("TZID") not in defined]
            calendar.children[places[0] :] = [*new, *entries, *rest]
    kept = [each for each in calendars if len(each.children) > len(each.named("VTIMEZONE"))]
    return b"".join(calendar.to_ical() for calendar in kept) or None


def _has(part: Block, uid: str) -> bool:
    return part.name == "VEVENT" and part.value("UID") == uid


def calendar_of(entries: Sequence[Event], source: Calendar) -> Calendar:
    """The entries as a calendar that stands alone, with a definition of each zone they name."""
    calendar = Calendar()
    calendar.add("VERSION", "2.0")
    calendar.add("PRODID", "-//Countersign//EN")
    if "X-WR-TIMEZONE" in source:
        calendar["X-WR-TIMEZONE"] = source["X-WR-TIMEZONE"]
    defined = _defined(source)
    calendar.subcomponents += [defined[tzid] for tzid in _zoned(entries) if tzid in defined]
    calendar.subcomponents += [*_undefined(entries, source), *entries]
    return calendar


def _defined(calendar: Calendar) -> dict[str, Timezone]:
    return {str(zone.get("TZID")).strip('" '): zone for zone in calendar.timezones}


def _undefined(entries: Sequence[Event], source: Calendar) -> list[Timezone]:
    """A definition of each known zone that the entries name, and their calendar lacks."""
    defined = _defined(source)
    return [
        definition_of(moment.tzinfo, tzid, moment.year - 1)
        for tzid, moment in _zoned(entries).items()
        if tzid not in defined and isinstance(moment.tzinfo, ZoneInfo)
    ]


def _zoned(entries: Sequence[Event]) -> dict[str, datetime]:
    """The first time that is given in each zone."""
    found: dict[str, datetime] = {}
    for value in (it for entry in entries for name in MOMENTS for it in each(entry.get(name))):
        moment = value.dts[0].dt
        if (tzid := value.params.get("TZID")) and isinstance(moment, datetime):
            found.setdefault(tzid, moment)
    return found
