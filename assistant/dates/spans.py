"""Spans of time to search: ahead, as in a calendar, or back, as in mail."""

import re
from datetime import UTC, date, datetime, timedelta

from assistant.dates import is_bare_time, resolve_period
from assistant.dates.clock import Hours, after, start_of_day
from assistant.dates.days import days_from
from assistant.dates.durations import DAYS, read_days, read_duration
from assistant.dates.iso import read_timestamp
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import (
    CalendarDate,
    Clock,
    Elapsed,
    NamedMonth,
    PartOfDay,
    UnclearHour,
    Weekday,
)
from assistant.dates.zones import split_zone

_BEFORE_END = re.compile(r"^(?:for |until |till |to |through |到|至)?(?:(?:the )?end of )?")
_LENGTH = re.compile(rf"(?!\d{{4}}年){DAYS}", re.ASCII)
_THIS = re.compile(r"^(?:the )?(?=(?:week|month|year)\b(?! after))")


def _is_length(text: str) -> bool:
    """Whether a normalised text is a number of days, weeks, months or years, and no more."""
    return bool(_LENGTH.fullmatch(text))


def _is_whole_days(text: str) -> bool:
    if _is_length(text) or read_timestamp(text, UTC):
        return _is_length(text)
    phrase = read_phrase(text)
    return not (phrase.get(Clock) or phrase.get(Elapsed))


def resolve_search_period(
    text: str, anchor: datetime, hours: Hours | None = None
) -> tuple[datetime, datetime]:
    """As `resolve_period`, but a length counts from today."""
    text = normalise(text)
    rest, named = split_zone(text)
    if named and _is_whole_days(rest):
        # The dates are counted from the owner's today, and begin and end as they do there.
        start, end = (
            start_of_day(edge.date(), named.zone).astimezone(anchor.tzinfo)
            for edge in resolve_search_period(rest, anchor)
        )
        return start, end
    if _is_length(text):
        today = start_of_day(anchor.date(), anchor.tzinfo)
        return today, resolve_search_end(text, today, anchor)
    try:
        return resolve_period(text, anchor, hours)
    except UnclearHour as unclear:
        zone = anchor.tzinfo
        return unclear.earlier.replace(tzinfo=zone), unclear.later.replace(tzinfo=zone)


def resolve_search_end(
    text: str, start: datetime, anchor: datetime, hours: Hours | None = None
) -> datetime:
    """Return the exclusive end: a length after the start, or the end of the period named."""
    text = _THIS.sub("this ", _BEFORE_END.sub("", normalise(text)))
    rest, named = split_zone(text)
    there = start.astimezone(named.zone) if named else start
    if rest in ("day", "the day"):
        return resolve_period("today", there)[1].astimezone(start.tzinfo)
    if length := read_duration(rest):
        return after(start, length)
    if _is_length(rest):
        last = days_from(there.date(), *read_days(rest))
        return start_of_day(last, there.tzinfo).astimezone(start.tzinfo)
    end = resolve_search_period(text, start if is_bare_time(text) else anchor, hours)[1]
    if end <= start and _recurs(text):
        # In "Monday to Friday", the Friday is the one after that Monday.
        return resolve_search_period(text, start, hours)[1]
    return end


def _recurs(text: str) -> bool:
    kinds = (Weekday, NamedMonth, CalendarDate, Clock, PartOfDay)
    return not read_timestamp(text, UTC) and read_phrase(text).has_only(*kinds)


def resolve_past_period(text: str, anchor: datetime) -> tuple[datetime, datetime]:
    """A weekday, a month or a date with no year is the latest such, and a length ends today."""
    if _is_length(split_zone(normalise(text))[0]):
        text = f"past {text}" if text.isascii() else f"过去{text}"
    if not read_timestamp(normalise(text), anchor.tzinfo):
        phrase = read_phrase(normalise(text))
        written = phrase.get(CalendarDate)
        if phrase.has_only(Weekday):
            anchor -= timedelta(days=6)
        elif (named := phrase.get(NamedMonth)) and phrase.has_only(NamedMonth):
            anchor = anchor.replace(anchor.year - (named.month > anchor.month), 1, 1)
        elif written and written.year is None and phrase.has_only(CalendarDate, Weekday):
            for back in range(8 * 366):  # 29 February can be eight years away
                day = anchor - timedelta(days=back)
                if day.day == written.day and written.month in (None, day.month):
                    return resolve_search_period(text, day)
    return resolve_search_period(text, anchor)


def resolve_past_days(text: str, anchor: datetime) -> tuple[date, date]:
    """Return the first day, and the day after the last."""
    start, end = resolve_past_period(text, anchor)
    # A day in another zone lies across two of the owner's.
    return start.date(), max(start, end - timedelta.resolution).date() + timedelta(days=1)
