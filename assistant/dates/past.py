"""Phrases that look back, as in a search of mail."""

from datetime import datetime, timedelta

from assistant.dates.iso import read_timestamp
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import CalendarDate, Weekday
from assistant.dates.resolve import resolve_period


def resolve_past_period(text: str, anchor: datetime) -> tuple[datetime, datetime]:
    """As `resolve_period`, but a weekday or a date with no year is the latest such day."""
    if not read_timestamp(normalise(text), anchor.tzinfo):
        phrase = read_phrase(normalise(text))
        written = phrase.get(CalendarDate)
        if phrase.has_only(Weekday):
            anchor -= timedelta(days=6)
        elif written and written.year is None and phrase.has_only(CalendarDate, Weekday):
            for back in range(8 * 366):  # 29 February can be eight years away
                day = anchor - timedelta(days=back)
                if day.day == written.day and written.month in (None, day.month):
                    return resolve_period(text, day)
    return resolve_period(text, anchor)
