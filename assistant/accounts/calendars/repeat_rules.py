"""Repeat rules (RRULE): checking a new one, putting one in words, and moving one."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, tzinfo

from icalendar import vRecur

from assistant.accounts.calendars.clock import Clock, Shift
from assistant.accounts.calendars.rule_dates import DAYS, FAR_YEAR, offsets, text_of
from assistant.dates import describe_day
from assistant.dates.describe import MONTHS, WEEKDAYS

UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
PARTS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "BYDAY", "BYMONTHDAY", "BYMONTH", "BYSETPOS", "WKST")

_LIMITS = {"INTERVAL": 999, "COUNT": 9999, "BYMONTH": 12, "BYMONTHDAY": 31, "BYSETPOS": 366}
_FROM_EITHER_END = ("BYMONTHDAY", "BYSETPOS")
_SINGLE = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST")
_COMPARED = 60  # occurrences: enough for a monthly rule to meet every length of month
_MONTHS = dict(enumerate(MONTHS, 1))
_HOW = f"Give an iCalendar RRULE with a FREQ of {', '.join(UNITS)}."


def read(text: str, start: date) -> str:
    """A new rule in its standard spelling. Raises ValueError, with the fix."""
    text = "".join(text.upper().split()).removeprefix("RRULE:").strip(";")
    text = f"FREQ={text}" if text in UNITS else text
    try:
        rule = vRecur(vRecur.from_ical(text))
    except ValueError:
        raise ValueError(f"This is not a repeat rule. {_HOW}") from None
    if len(rule) != len(text.split(";")) or rule.get("FREQ", [""])[0] not in UNITS:
        raise ValueError(f"This is not a repeat rule. {_HOW}")
    _check_parts(rule)
    if "UNTIL" in rule:
        rule["UNTIL"] = [_last_start(rule["UNTIL"][0], start)]
    return text_of(rule)


def describe(text: str, zone: tzinfo) -> str:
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


def shifted(rule: vRecur, clock: Clock, shift: Shift) -> vRecur:
    """The likeliest rule for the moved series. `moves_evenly` says whether it is right."""
    moved = vRecur(rule)
    if (until := rule.get("UNTIL")) and until[0].year < FAR_YEAR:
        last = clock.shifted(until[0], shift)
        if isinstance(last, datetime):
            zoned = until[0].tzinfo or shift.into
            last = last.astimezone(UTC) if zoned else last.replace(tzinfo=None)
        moved["UNTIL"] = [last]
    if shift.days and "BYDAY" in rule:
        moved["BYDAY"] = [day[:-2] + _later(day[-2:], shift) for day in rule["BYDAY"]]
        # Days that are one week's in every other week must still be one week's.
        if len(rule["BYDAY"]) > 1 and rule.get("INTERVAL", [1])[0] > 1:
            moved["WKST"] = [_later(rule.get("WKST", ["MO"])[0], shift)]
    if shift.days and "BYMONTHDAY" in rule:
        moved["BYMONTHDAY"] = [day + shift.days for day in rule["BYMONTHDAY"]]
    return moved


def moves_evenly(rule: vRecur, clock: Clock, start: date, shift: Shift) -> bool:
    """Whether the shifted rule moves every occurrence by the same amount."""
    moved, wall = shifted(rule, clock, shift), clock.wall(start)
    if not all(0 < abs(day) <= 31 for day in moved.get("BYMONTHDAY", ())):
        return False
    count = min(rule.get("COUNT", [_COMPARED])[0], _COMPARED)
    count = count if count > 0 else _COMPARED
    return offsets(rule, wall, count) == offsets(moved, wall + shift.by, count)


def _check_parts(rule: vRecur) -> None:
    for part, values in rule.items():
        if part not in PARTS:
            raise ValueError(f"{part} is not supported. Use only {', '.join(PARTS)}.")
        if part in _SINGLE and len(values) > 1:
            raise ValueError(f"{part} takes one value.")
        if most := _LIMITS.get(part):
            least = -most if part in _FROM_EITHER_END else 1
            if not all(value and least <= value <= most for value in values):
                raise ValueError(f"{part} is out of range. Use a number from 1 to {most}.")
    if "COUNT" in rule and "UNTIL" in rule:
        raise ValueError("A rule cannot have both COUNT and UNTIL. Leave one out.")
    if rule["FREQ"][0] in ("DAILY", "WEEKLY") and not set(rule.get("BYDAY", ())) <= set(DAYS):
        raise ValueError("A numbered weekday needs a FREQ of MONTHLY or YEARLY.")


def _last_start(until: object, start: date) -> date:
    """UNTIL must be a date for an all-day series, and in UTC for any other."""
    if not isinstance(until, date) or not 1 < until.year < FAR_YEAR:
        raise ValueError("UNTIL is not a usable date. Write it as YYYYMMDD, or leave it out.")
    if isinstance(start, datetime):
        moment = until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))
        last: date = moment.replace(tzinfo=moment.tzinfo or start.tzinfo).astimezone(UTC)
    else:
        last = until.date() if isinstance(until, datetime) else until
    if last < start:
        raise ValueError("UNTIL is before the start. Give a later date.")
    return last


def _later(day: str, shift: Shift) -> str:
    return DAYS[(DAYS.index(day.upper()) + shift.days) % 7]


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
