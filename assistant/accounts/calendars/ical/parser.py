"""A forgiving parser of iCalendar (RFC 5545). What it does not understand it keeps as written."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, cast

import icalendar
from icalendar.parser import Contentline, Parameters, unescape_backslash
from icalendar.prop import vDDDLists, vDDDTypes, vUnknown

from assistant.accounts.calendars.ical import zones
from assistant.accounts.calendars.ical.blocks import Block, damage, name_of, outline
from assistant.accounts.calendars.ical.entries import MOMENTS, day_of, first
from assistant.accounts.connecting import Unreadable

_UNDERSTOOD = {
    *("VERSION", "PRODID", "METHOD", "UID", "SEQUENCE", "DTSTAMP", "CREATED", "LAST-MODIFIED"),
    *("SUMMARY", "DESCRIPTION", "LOCATION", "STATUS", "TRANSP", "ORGANIZER", "ATTENDEE"),
    *("TZID", "TZNAME", "TZOFFSETFROM", "TZOFFSETTO"),
}
# Outlook sometimes closes the quotes after the time: DTSTART;TZID="Zone:20270302T100000"
_LATE_QUOTE = re.compile(r'(;TZID="[^"]*)(:\d{8}T\d{6})"$')
_TYPES = icalendar.TypesFactory()
_COMPONENTS = icalendar.ComponentFactory()


def parse(content: bytes) -> list[icalendar.Calendar]:
    """Every calendar in a file, fit to be changed and written back. Raises Unreadable.

    A time keeps the TZID that it was written with, and is floating if no zone is found for it.
    An event without a UID gets the one that the account knows it by.
    """
    calendars = outline(content)
    for calendar in calendars:
        if cause := damage(calendar):
            raise Unreadable(cause)
        if not all(event.whole for event in calendar.named("VEVENT")):
            raise Unreadable("an event in it is cut off before END:VEVENT")
    return [cast(icalendar.Calendar, component(each, zones.finder(each))) for each in calendars]


def component(block: Block, find_zone: zones.Finder) -> icalendar.Component:
    """A property that cannot be read is listed in `errors`."""
    made = _COMPONENTS.get_component_class(block.name)()
    made.name = block.name  # type: ignore[misc]
    for line in block.lines:
        try:
            mended = _LATE_QUOTE.sub(r'\1"\2', line)
            name, params, text = Contentline(mended).raw_parts()  # type: ignore[no-untyped-call]
        except ValueError:
            made.errors.append((name_of(line), "not a content line"))
            made.add("X-UNREADABLE-LINE", icalendar.vText(line), encode=False)
            continue
        name = name.upper()
        if name in ("RRULE", "RDATE", "EXDATE") and not text.strip():
            continue
        try:
            value = _value(name, params, text, find_zone)
        except (ValueError, TypeError, OverflowError):
            made.errors.append((name, "not a valid value"))
            value = vUnknown(text)
        value.params = params
        made.add(name, value, encode=False)
    made.subcomponents = [component(child, find_zone) for child in block.children]
    if str(made.get("X-MICROSOFT-CDO-ALLDAYEVENT")).strip().upper() == "TRUE":
        _as_days(made)
    return made


def _as_days(entry: icalendar.Component) -> None:
    """Outlook writes an all-day event as the midnights of its own zone, and flags it."""
    edges = {name: getattr(first(entry, name), "dt", None) for name in ("DTSTART", "DTEND")}
    start, end = edges.values()
    if not (isinstance(start, datetime) and isinstance(end, datetime)):
        return
    in_utc = start.tzname() == "UTC" and start.time() == end.time() and start != end
    if in_utc or start.time() == end.time() == time():
        for name, midnight in zip(edges, (start, end), strict=True):
            entry[name] = vDDDTypes(day_of(midnight))


def _value(name: str, params: Parameters, text: str, find_zone: zones.Finder) -> Any:
    if name in MOMENTS:
        return _moments(name, params, _compact(text), find_zone)
    if name == "RRULE":
        if "FREQ" not in (rule := icalendar.vRecur.from_ical(_compact(text))):
            raise ValueError(name)
        return rule
    if name == "DURATION":
        # Some servers write weeks as PT1W.
        duration = re.sub(r"PT(\d+[WD])$", r"P\1", _compact(text))
        return vDDDTypes(icalendar.vDuration.from_ical(duration))  # type: ignore[no-untyped-call]
    if name in _UNDERSTOOD:
        kind: Any = _TYPES.for_property(name)
        return kind(kind.from_ical(unescape_backslash(text)))
    return vUnknown(text)


def _compact(text: str) -> str:
    return re.sub(r"[\s\\]", "", text).upper()


def _moments(name: str, params: Parameters, text: str, find_zone: zones.Finder) -> Any:
    if isinstance(params.get("TZID"), list):  # a name with commas, and no quotes around it
        params["TZID"] = ",".join(params["TZID"])
    values = [vDDDTypes.from_ical(part) for part in text.strip(",").split(",")]  # type: ignore[no-untyped-call]
    if not all(isinstance(value, (date, tuple) if name == "RDATE" else date) for value in values):
        raise ValueError(name)
    if text.endswith("Z"):
        params.pop("TZID", None)
    elif "T" not in text:
        params["VALUE"] = "DATE"
    elif tzid := params.get("TZID"):
        zone = find_zone(tzid.strip())
        values = [_in_zone(value, zone) for value in values]
    if name in ("RDATE", "EXDATE"):
        return vDDDLists(values)
    [only] = values
    return vDDDTypes(only)


def _in_zone(value: date | timedelta | tuple[Any, ...], zone: tzinfo | None) -> Any:
    if isinstance(value, tuple):
        return tuple(_in_zone(part, zone) for part in value)
    return value.replace(tzinfo=zone) if isinstance(value, datetime) and not value.tzinfo else value
