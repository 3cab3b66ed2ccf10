"""The English words for days and times, and dates written in figures."""

import re
from collections.abc import Callable
from datetime import timedelta

from assistant.dates.describe import MONTHS, WEEKDAYS
from assistant.dates.durations import DAYS, DURATION, read_count, read_days, read_duration
from assistant.dates.errors import DateError
from assistant.dates.pieces import (
    CalendarDate,
    Clock,
    ComingDays,
    DaysAhead,
    Elapsed,
    Month,
    NamedMonth,
    PartOfDay,
    PastDays,
    Piece,
    Reader,
    Rule,
    Week,
    Weekday,
    Weekend,
    Year,
)

RULES: list[Rule] = []

_WEEKDAYS = [name[:3].lower() for name in WEEKDAYS]
_MONTHS = [name[:3].lower() for name in MONTHS]
_AHEAD = {"last": -1, "this": 0, "next": 1}
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1}

WEEKDAY = "(?:" + "|".join([*WEEKDAYS, "tues", "weds", "thurs", "thur", *_WEEKDAYS]).lower() + ")"
MONTH = "(?:" + "|".join([*MONTHS, "sept", *_MONTHS]).lower() + ")"
ORDINAL = r"(?:st|nd|rd|th)"
MERIDIEM = r"[ap]\.?m\.?"
HOUR = r"(?:\d{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
PART = r"(?:morning|afternoon|evening|night)"

_DAY = rf"(?P<day>\d{{1,2}}){ORDINAL}?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"


def _rule(*patterns: str) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        for pattern in patterns:
            RULES.append(Rule(re.compile(rf"(?:{pattern})(?![a-z0-9])", re.ASCII), read))
        return read

    return register


@_rule(r"(?:on|the|of|at|@)(?= )")
def _joining_word(match: re.Match[str]) -> list[Piece]:
    return []


@_rule("|".join(_NAMED_DAYS))
def _named_day(match: re.Match[str]) -> list[Piece]:
    return [DaysAhead(_NAMED_DAYS[match[0]])]


@_rule(r"day after tomorrow")
def _day_after_tomorrow(match: re.Match[str]) -> list[Piece]:
    return [DaysAhead(2)]


@_rule(rf"in (?P<days>{DAYS})(?:'? time)?", rf"(?P<days>{DAYS}) from (?:now|today)")
def _days_ahead(match: re.Match[str]) -> list[Piece]:
    return [DaysAhead(*read_days(match["days"]))]


@_rule(rf"(?P<days>{DAYS}) ago")
def _days_ago(match: re.Match[str]) -> list[Piece]:
    days, months = read_days(match["days"])
    return [DaysAhead(-days, -months)]


@_rule(rf"(?:(?P<next>next )|this coming |this |coming )?(?P<name>{WEEKDAY})\.?")
def _weekday(match: re.Match[str]) -> list[Piece]:
    weekday = Weekday(_WEEKDAYS.index(match["name"][:3]))
    return [weekday, Week(1)] if match["next"] else [weekday]


@_rule(r"(?P<which>last|this|next) (?P<unit>weekend|week|month)")
def _week_or_month(match: re.Match[str]) -> list[Piece]:
    ahead = _AHEAD[match["which"]]
    if match["unit"] == "month":
        return [Month(ahead)]
    return [Week(ahead), Weekend()] if match["unit"] == "weekend" else [Week(ahead)]


@_rule(r"week after next")
def _week_after_next(match: re.Match[str]) -> list[Piece]:
    return [Week(2)]


@_rule(r"weekend")
def _weekend(match: re.Match[str]) -> list[Piece]:
    return [Week(0), Weekend()]


@_rule(r"(?P<which>last|this|next) year")
def _year(match: re.Match[str]) -> list[Piece]:
    return [Year(_AHEAD[match["which"]])]


@_rule(r"(?:in )?(?P<year>(?:19|2[01])\d\d)(?:-(?P<month>0[1-9]|1[0-2]))?")
def _numbered_year(match: re.Match[str]) -> list[Piece]:
    year = Year(number=int(match["year"]))
    return [year, NamedMonth(int(match["month"]))] if match["month"] else [year]


@_rule(rf"(?:in )?(?P<month>{MONTH})\.?")
def _named_month(match: re.Match[str]) -> list[Piece]:
    return [NamedMonth(_MONTHS.index(match["month"][:3]) + 1)]


@_rule(rf"(?:(?:in|over) the )?(?:next|coming) (?P<days>{DAYS})")
def _coming_days(match: re.Match[str]) -> list[Piece]:
    return [ComingDays(*read_days(match["days"]))]


@_rule(r"(?:(?:in|over) the )?(?P<way>coming|past) (?P<unit>week|month|year)")
def _coming_or_past_unit(match: re.Match[str]) -> list[Piece]:
    return [(PastDays if match["way"] == "past" else ComingDays)(*read_days(f"1 {match['unit']}"))]


@_rule(rf"(?:(?:in|over) the )?(?:last|past) (?P<days>{DAYS})")
def _past_days(match: re.Match[str]) -> list[Piece]:
    return [PastDays(*read_days(match["days"]))]


@_rule(
    rf"(?P<month>{MONTH})\.? (?:the )?{_DAY}{_YEAR}",
    rf"{_DAY} (?:of )?(?P<month>{MONTH})\.?{_YEAR}",
)
def _written_date(match: re.Match[str]) -> list[Piece]:
    month = _MONTHS.index(match["month"][:3]) + 1
    return [CalendarDate(int(match["day"]), month, int(match["year"]) if match["year"] else None)]


@_rule(rf"(?P<day>\d{{1,2}}){ORDINAL}")
def _day_of_month(match: re.Match[str]) -> list[Piece]:
    return [CalendarDate(int(match["day"]))]


@_rule(r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d{1,2})(?P=mark)(?P<day>\d{1,2})")
def _year_first_date(match: re.Match[str]) -> list[Piece]:
    return [CalendarDate(int(match["day"]), int(match["month"]), int(match["year"]))]


@_rule(
    r"(?P<first>\d{1,2})/(?P<second>\d{1,2})(?:/(?P<year>\d{4}))?",
    r"(?P<first>\d{1,2})[-.](?P<second>\d{1,2})[-.](?P<year>\d{4})",
)
def _year_last_date(match: re.Match[str]) -> list[Piece]:
    first, second = int(match["first"]), int(match["second"])
    month, day = sorted((first, second))
    if 1 <= month < day <= 12:
        raise DateError(
            f'"{match[0]}" could be {first} {MONTHS[second - 1]} or {second} {MONTHS[first - 1]}. '
            "Write the month as a word."
        )
    return [CalendarDate(day, month, int(match["year"]) if match["year"] else None)]


@_rule(rf"(?:(?P<today>this )|in the |at )?(?P<part>{PART})")
def _part_of_day(match: re.Match[str]) -> list[Piece]:
    part = PartOfDay[match["part"].upper()]
    return [DaysAhead(0), part] if match["today"] else [part]


@_rule(r"tonight")
def _tonight(match: re.Match[str]) -> list[Piece]:
    return [DaysAhead(0), PartOfDay.EVENING]


@_rule(r"(?:12(?::00)? ?)?(?P<word>noon|midday|midnight)")
def _noon_or_midnight(match: re.Match[str]) -> list[Piece]:
    return [Clock(0, 0, "midnight") if match["word"] == "midnight" else Clock(12, 0, "pm")]


@_rule(
    r"(?P<at>at |@ ?)?(?P<shift>half past |(?:a )?quarter (?:past|to) )?"
    rf"(?P<hour>{HOUR})(?:(?P<mark>[:.])(?P<minute>\d\d)(?::00)?| ?o'?clock)?"
    rf"(?: ?(?P<meridiem>{MERIDIEM}))?"
)
def _clock(match: re.Match[str]) -> list[Piece]:
    hour, minute = read_count(match["hour"]), int(match["minute"] or 0)
    shift = 0
    if words := match["shift"]:
        shift = 30 if "half" in words else 15 if "past" in words else -15
    if match["meridiem"]:
        return [Clock(hour, minute, "am" if match["meridiem"][0] == "a" else "pm", shift)]
    if match[0] == match["hour"]:
        return [Clock(hour, minute, "bare")]
    certain = hour > (9 if match["mark"] == ":" else 12) or match["hour"].startswith("0")
    return [Clock(hour, minute, "24h" if certain else "open", shift)]


@_rule(r"(?:right )?now")
def _now(match: re.Match[str]) -> list[Piece]:
    return [Elapsed(timedelta())]


@_rule(rf"in (?P<length>{DURATION})", rf"(?P<length>{DURATION}) from now")
def _elapsed(match: re.Match[str]) -> list[Piece]:
    return [Elapsed(read_duration(match["length"]) or timedelta())]
