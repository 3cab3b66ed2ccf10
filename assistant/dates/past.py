"""Phrases that look back, as in a search of mail."""

from datetime import date, datetime, timedelta

from assistant.dates.iso import read_timestamp
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import CalendarDate, NamedMonth, Weekday
from assistant.dates.spans import is_length, resolve_search_period


def resolve_past_period(text: str, anchor: datetime) -> tuple[datetime, datetime]:
    """A weekday, a month or a date with no year is the latest such, and a length ends today."""
    if is_length(normalise(text)):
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
    return start.date(), max(end.date(), start.date() + timedelta(days=1))
