"""Which day, or run of days, a phrase names."""

import calendar
from dataclasses import replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from assistant.dates import pieces
from assistant.dates.describe import MONTHS, WEEKDAYS, describe_day
from assistant.dates.phrase import Phrase
from assistant.dates.pieces import DateError

FIRST_YEAR, LAST_YEAR = 1900, 2200
# 29 February can be eight years away, across a century that is not a leap year.
_MONTHS_SEARCHED = 8 * 12 + 1


def check_year(year: int) -> None:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise DateError(
            f"The year {year} is out of range. Use one from {FIRST_YEAR} to {LAST_YEAR}."
        )


def find_days(phrase: Phrase, today: date) -> tuple[date, date] | None:
    """Return the first day and the day after the last, if the phrase names several days."""
    if (week := phrase.get(pieces.Week)) and phrase.has_only(pieces.Week, pieces.Weekend):
        monday = _monday(today, week.ahead)
        return monday + timedelta(5 if phrase.get(pieces.Weekend) else 0), monday + timedelta(7)
    if (month := phrase.get(pieces.Month)) and phrase.has_only(pieces.Month):
        return _first_of_month(today, month.ahead), _first_of_month(today, month.ahead + 1)
    if (coming := phrase.get(pieces.ComingDays)) and phrase.has_only(pieces.ComingDays):
        return today, days_from(today, coming.count, coming.months)
    if (past := phrase.get(pieces.PastDays)) and phrase.has_only(pieces.PastDays):
        return days_from(today, -past.count, -past.months), today + timedelta(1)
    if phrase.has_only(pieces.NamedMonth, pieces.Year):
        named, year = phrase.get(pieces.NamedMonth), _year(phrase, today)
        if named is None:
            first = date(year or today.year, 1, 1)
        else:
            first = date(year or today.year + (named.month < today.month), named.month, 1)
        return first, _first_of_month(first, 1 if named else 12)
    return None


def days_from(day: date, days: int, months: int) -> date:
    check_year(day.year + months // 12)
    return day + relativedelta(months=months, days=days)


def find_day(phrase: Phrase, today: date) -> date | None:
    """Return the one day the phrase names, or None if it has only a time of day."""
    weekday, week, month = (
        phrase.get(pieces.Weekday),
        phrase.get(pieces.Week),
        phrase.get(pieces.Month),
    )
    written, year = phrase.get(pieces.CalendarDate), _year(phrase, today)
    if written and written.month and year and not written.year:
        written, year = replace(written, year=year), None
    if (
        year
        or phrase.get(pieces.NamedMonth)
        or (week and not weekday)
        or (month and not written)
        or phrase.get(pieces.ComingDays)
        or phrase.get(pieces.PastDays)
        or (phrase.get(pieces.Weekend) and weekday and weekday.index < calendar.SATURDAY)
    ):
        raise DateError(f'"{phrase.text}" covers several days. Name one of them.')

    readings = set()
    if ahead := phrase.get(pieces.DaysAhead):
        readings.add(days_from(today, ahead.count, ahead.months))
    if written:
        readings.add(_written_day(written, month, today))
    if week and weekday:
        readings.add(_monday(today, week.ahead) + timedelta(weekday.index))
    if len(readings) > 1:
        both = " and ".join(describe_day(day) for day in sorted(readings))
        raise DateError(f'"{phrase.text}" names both {both}. Give just one.')
    if not readings:
        return today + timedelta((weekday.index - today.weekday()) % 7) if weekday else None

    day = readings.pop()
    check_year(day.year)
    if weekday and weekday.index != day.weekday():
        raise DateError(
            f"That date is {describe_day(day)}, not a {WEEKDAYS[weekday.index]}. "
            "Correct the weekday or the date."
        )
    return day


def _written_day(written: pieces.CalendarDate, relative: pieces.Month | None, today: date) -> date:
    if written.month is not None and not 1 <= written.month <= 12:
        raise DateError(f"There is no month {written.month}. Write the month as a word.")
    if relative and written.month:
        raise DateError("That names the month twice. Give it once.")

    if relative:
        months = [_first_of_month(today, relative.ahead)]
    elif written.year is not None and written.month:
        check_year(written.year)
        months = [date(written.year, written.month, 1)]
    else:
        months = [
            first
            for ahead in range(0 if written.day >= today.day else 1, _MONTHS_SEARCHED)
            if written.month in (None, (first := _first_of_month(today, ahead)).month)
        ]
    for first in months:
        if 1 <= written.day <= calendar.monthrange(first.year, first.month)[1]:
            return first.replace(day=written.day)

    name = MONTHS[months[0].month - 1] if written.month or relative else "any month"
    year = f" {written.year}" if written.year else ""
    raise DateError(f"There is no day {written.day} in {name}{year}. Check the date.")


def _year(phrase: Phrase, today: date) -> int | None:
    if (year := phrase.get(pieces.Year)) is None:
        return None
    number = today.year + year.ahead if year.number is None else year.number
    check_year(number)
    return number


def _monday(today: date, weeks_ahead: int) -> date:
    return today + timedelta(days=-today.weekday(), weeks=weeks_ahead)


def _first_of_month(today: date, months_ahead: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months_ahead, 12)
    return date(year, month + 1, 1)
