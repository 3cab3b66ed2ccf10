"""An event's time and repeat rule in plain words."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo

from icalendar import vRecur

from assistant.accounts.calendars.editing.rules import DAYS, PARTS, UNITS
from assistant.dates import describe_day, describe_span
from assistant.dates.describe import MONTHS, WEEKDAYS

_MONTHS = dict(enumerate(MONTHS, 1))


def describe_when(start: date, end: date) -> str:
    """The end of an all-day event is exclusive, and a person is told its last day."""
    if isinstance(start, datetime) and isinstance(end, datetime):
        return describe_span(start, end)
    last = end - timedelta(1)
    days = describe_day(start) + (f" – {describe_day(last)}" if last > start else "")
    return f"{days}, all day"


def describe_rule(text: str, zone: tzinfo) -> str:
    rule = vRecur.from_ical(text)
    unit = UNITS.get(rule.get("FREQ", [""])[0])
    if unit is None or not set(rule) <= set(PARTS):
        return f"By the rule {text}"
    interval = rule.get("INTERVAL", [1])[0]
    words = f"Every {unit}" if interval == 1 else f"Every {interval} {unit}s"
    if days := rule.get("BYDAY"):
        words += f" on {_listed(map(_weekday, days))}"
    if numbers := rule.get("BYMONTHDAY"):
        words += f" {'if it is' if days else 'on'} the {_listed(map(_ordinal, numbers))} day"
        words += "" if unit == "month" else " of the month"
    if months := rule.get("BYMONTH"):
        words += f" in {_listed(_MONTHS.get(month, str(month)) for month in months)}"
    if positions := rule.get("BYSETPOS"):
        words += f", only the {_listed(map(_ordinal, positions))} of those"
    if (count := rule.get("COUNT", [0])[0]) > 0:
        return f"{words}, {'once' if count == 1 else f'{count} times'}"
    if until := rule.get("UNTIL"):
        zoned = isinstance(until[0], datetime) and until[0].tzinfo and until[0].year < date.max.year
        return f"{words}, until {describe_day(until[0].astimezone(zone) if zoned else until[0])}"
    return f"{words}, with no end"


def _weekday(day: str) -> str:
    name = WEEKDAYS[DAYS.index(day[-2:].upper())]
    return f"the {_ordinal(int(day[:-2]))} {name}" if day[:-2] else name


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} last"
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
