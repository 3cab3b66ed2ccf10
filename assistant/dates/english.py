"""The English words for days and times, and dates written in figures."""

import re
from datetime import timedelta

from assistant.dates import pieces
from assistant.dates.describe import MONTHS, WEEKDAYS
from assistant.dates.durations import DAYS, DURATION, read_count, read_days, read_duration
from assistant.dates.pieces import DateError, Piece, Rules

RULES = Rules(word_end="(?![a-z0-9])")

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

RULES.fixed(r"(?:on|the|of|at|@)(?= )")  # joining words say nothing
RULES.fixed("day after tomorrow", pieces.DaysAhead(2))
RULES.fixed("week after next", pieces.Week(2))
RULES.fixed("weekend", pieces.Week(0), pieces.Weekend())
RULES.fixed("tonight", pieces.DaysAhead(0), pieces.PartOfDay.EVENING)
RULES.fixed("(?:right )?now", pieces.Elapsed(timedelta()))


@RULES.add("|".join(_NAMED_DAYS))
def _named_day(match: re.Match[str]) -> list[Piece]:
    return [pieces.DaysAhead(_NAMED_DAYS[match[0]])]


@RULES.add(rf"in (?P<days>{DAYS})(?:'? time)?", rf"(?P<days>{DAYS}) from (?:now|today)")
def _days_ahead(match: re.Match[str]) -> list[Piece]:
    return [pieces.DaysAhead(*read_days(match["days"]))]


@RULES.add(rf"(?P<days>{DAYS}) ago")
def _days_ago(match: re.Match[str]) -> list[Piece]:
    days, months = read_days(match["days"])
    return [pieces.DaysAhead(-days, -months)]


@RULES.add(rf"(?:(?P<next>next )|this coming |this |coming )?(?P<name>{WEEKDAY})\.?")
def _weekday(match: re.Match[str]) -> list[Piece]:
    weekday = pieces.Weekday(_WEEKDAYS.index(match["name"][:3]))
    return [weekday, pieces.Week(1)] if match["next"] else [weekday]


@RULES.add(r"(?P<which>last|this|next) (?P<unit>weekend|week|month)")
def _week_or_month(match: re.Match[str]) -> list[Piece]:
    ahead = _AHEAD[match["which"]]
    if match["unit"] == "month":
        return [pieces.Month(ahead)]
    return (
        [pieces.Week(ahead), pieces.Weekend()]
        if match["unit"] == "weekend"
        else [pieces.Week(ahead)]
    )


@RULES.add(r"(?P<which>last|this|next) year")
def _year(match: re.Match[str]) -> list[Piece]:
    return [pieces.Year(_AHEAD[match["which"]])]


@RULES.add(r"(?:in )?(?P<year>(?:19|2[01])\d\d)(?:-(?P<month>0[1-9]|1[0-2]))?")
def _numbered_year(match: re.Match[str]) -> list[Piece]:
    year = pieces.Year(number=int(match["year"]))
    return [year, pieces.NamedMonth(int(match["month"]))] if match["month"] else [year]


@RULES.add(rf"(?:in )?(?P<month>{MONTH})\.?")
def _named_month(match: re.Match[str]) -> list[Piece]:
    return [pieces.NamedMonth(_MONTHS.index(match["month"][:3]) + 1)]


@RULES.add(rf"(?:(?:in|over) the )?(?:next|coming) (?P<days>{DAYS})")
def _coming_days(match: re.Match[str]) -> list[Piece]:
    return [pieces.ComingDays(*read_days(match["days"]))]


@RULES.add(r"(?:(?:in|over) the )?(?P<way>coming|past) (?P<unit>week|month|year)")
def _coming_or_past_unit(match: re.Match[str]) -> list[Piece]:
    return [
        (pieces.PastDays if match["way"] == "past" else pieces.ComingDays)(
            *read_days(f"1 {match['unit']}")
        )
    ]


@RULES.add(rf"(?:(?:in|over) the )?(?:last|past) (?P<days>{DAYS})")
def _past_days(match: re.Match[str]) -> list[Piece]:
    return [pieces.PastDays(*read_days(match["days"]))]


@RULES.add(
    rf"(?P<month>{MONTH})\.? (?:the )?{_DAY}{_YEAR}",
    rf"{_DAY} (?:of )?(?P<month>{MONTH})\.?{_YEAR}",
)
def _written_date(match: re.Match[str]) -> list[Piece]:
    month = _MONTHS.index(match["month"][:3]) + 1
    return [
        pieces.CalendarDate(int(match["day"]), month, int(match["year"]) if match["year"] else None)
    ]


@RULES.add(rf"(?P<day>\d{{1,2}}){ORDINAL}")
def _day_of_month(match: re.Match[str]) -> list[Piece]:
    return [pieces.CalendarDate(int(match["day"]))]


@RULES.add(r"(?P<year>\d{4})(?P<separator>[-/.])(?P<month>\d{1,2})(?P=separator)(?P<day>\d{1,2})")
def _year_first_date(match: re.Match[str]) -> list[Piece]:
    return [pieces.CalendarDate(int(match["day"]), int(match["month"]), int(match["year"]))]


@RULES.add(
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
    return [pieces.CalendarDate(day, month, int(match["year"]) if match["year"] else None)]


@RULES.add(rf"(?:(?P<today>this )|in the |at )?(?P<part>{PART})")
def _part_of_day(match: re.Match[str]) -> list[Piece]:
    part = pieces.PartOfDay[match["part"].upper()]
    return [pieces.DaysAhead(0), part] if match["today"] else [part]


@RULES.add(r"(?:12(?::00)? ?)?(?P<word>noon|midday|midnight)")
def _noon_or_midnight(match: re.Match[str]) -> list[Piece]:
    return [
        pieces.Clock(0, 0, "midnight") if match["word"] == "midnight" else pieces.Clock(12, 0, "pm")
    ]


@RULES.add(
    r"(?P<at>at |@ ?)?(?P<shift>half past |(?:a )?quarter (?:past|to) )?"
    rf"(?P<hour>{HOUR})(?:(?P<separator>[:.])(?P<minute>\d\d)(?::00)?| ?o'?clock)?"
    rf"(?: ?(?P<meridiem>{MERIDIEM}))?"
)
def _clock(match: re.Match[str]) -> list[Piece]:
    hour, minute = read_count(match["hour"]), int(match["minute"] or 0)
    shift = 0
    if words := match["shift"]:
        shift = 30 if "half" in words else 15 if "past" in words else -15
    if match["meridiem"]:
        return [pieces.Clock(hour, minute, "am" if match["meridiem"][0] == "a" else "pm", shift)]
    if match[0] == match["hour"]:
        return [pieces.Clock(hour, minute, "bare")]
    certain = hour > (9 if match["separator"] == ":" else 12) or match["hour"].startswith("0")
    return [pieces.Clock(hour, minute, "24h" if certain else "open", shift)]


@RULES.add(rf"in (?P<length>{DURATION})", rf"(?P<length>{DURATION}) from now")
def _elapsed(match: re.Match[str]) -> list[Piece]:
    return [pieces.Elapsed(read_duration(match["length"]) or timedelta())]
