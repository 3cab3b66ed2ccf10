"""What makes a calendar entry unreadable, found before anything tries to expand it."""

from datetime import date, datetime, time
from typing import Any

import icalendar
from dateutil.rrule import rrulestr
from icalendar.timezone import tzp

_MOMENTS = ("DTSTART", "DTEND", "RECURRENCE-ID", "RDATE", "EXDATE")


class Unreadable(Exception):
    """The message is the cause. It is logged, so it never quotes the calendar."""


def check_event(entry: icalendar.Component) -> None:
    for name, _ in entry.errors:
        if name in (*_MOMENTS, "DURATION", "RRULE"):
            raise Unreadable(f"its {name} is not valid")
    if "DTSTART" not in entry:
        raise Unreadable("it has no DTSTART")
    check_advances(entry)
    if not all(_matches(rule, _start(entry)) for rule in each(entry.get("RRULE")) if rule):
        raise Unreadable("its RRULE matches no date")


def check_advances(component: icalendar.Component) -> None:
    """Such a rule takes minutes or for ever to expand, and every page and check would wait."""
    for rule in each(component.get("RRULE")):
        if any(interval < 1 for interval in rule.get("INTERVAL", ())):
            raise Unreadable("an RRULE has an INTERVAL below 1")
        if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())):
            raise Unreadable("an RRULE repeats every second or minute")


def _matches(rule: icalendar.vRecur, start: date) -> bool:
    """Say whether the rule gives any date within 28 years, after which the calendar repeats.

    dateutil gives up only at the year 9999, whatever UNTIL says. So the trial starts shortly
    before then, in a year whose dates fall on the same weekdays.
    """
    moment = start if isinstance(start, datetime) else datetime.combine(start, time())
    late = moment.replace(year=9944 + (start.year - 1944) % 28, tzinfo=None)
    endless = icalendar.vRecur({k: v for k, v in rule.items() if k not in ("UNTIL", "COUNT")})
    try:
        text = endless.to_ical().decode()  # type: ignore[no-untyped-call]
        return any(rrulestr(text, dtstart=late))
    except (ValueError, TypeError):
        raise Unreadable("its RRULE is not valid") from None


def has_unknown_zone(entry: icalendar.Component) -> bool:
    """icalendar drops a TZID that it cannot look up, which leaves a floating time."""
    zones = {value.params.get("TZID") for name in _MOMENTS for value in each(entry.get(name))}
    timed = isinstance(_start(entry), datetime)
    return timed and any(tzp.timezone(zone) is None for zone in zones if zone)


def _start(entry: icalendar.Component) -> date:
    start: date = each(entry["DTSTART"])[0].dt
    return start


def each(value: Any) -> list[Any]:
    """icalendar gives None, one value or a list, by how often a property appears."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
