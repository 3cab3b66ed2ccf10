"""What makes a calendar entry unreadable, found before anything tries to expand it."""

from datetime import date, datetime, time
from math import prod
from typing import Any

import icalendar
from dateutil.rrule import rrulestr

from assistant.errors import Refusal

MOMENTS = ("DTSTART", "DTEND", "RECURRENCE-ID", "RDATE", "EXDATE")
_MOST_IN_AN_HOUR = 12


class Unreadable(Refusal):
    """The message is the cause. It is logged, so it never quotes the calendar."""


def check_event(entry: icalendar.Component) -> None:
    for name, _ in entry.errors:
        if name in (*MOMENTS, "DURATION", "RRULE"):
            raise Unreadable(f"its {name} is not valid")
    if "DTSTART" not in entry:
        raise Unreadable("it has no DTSTART")
    for name in ("DTSTART", "DTEND", "RECURRENCE-ID", "DURATION"):
        if len(each(entry.get(name))) > 1:
            raise Unreadable(f"it has more than one {name}")
    for rule in each(entry.get("RRULE")):
        check_advances(rule)
        if not _matches(rule, moment_of(entry)):
            raise Unreadable("its RRULE matches no date")


def check_advances(rule: icalendar.vRecur) -> None:
    """Such a rule takes minutes or for ever to expand, and every page and check would wait."""
    if any(interval < 1 for interval in rule.get("INTERVAL", ())):
        raise Unreadable("an RRULE has an INTERVAL below 1")
    in_an_hour = prod(len(rule.get(part, [0])) for part in ("BYMINUTE", "BYSECOND"))
    if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())) or in_an_hour > _MOST_IN_AN_HOUR:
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


def moment_of(entry: icalendar.Component, name: str = "DTSTART") -> date:
    moment: date = each(entry[name])[0].dt
    return moment


def each(value: Any) -> list[Any]:
    """icalendar gives None, one value or a list, by how often a property appears."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
