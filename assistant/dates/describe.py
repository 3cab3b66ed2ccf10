"""Days and times written out for a person."""

from datetime import date, datetime, timedelta, timezone, tzinfo

# strftime would follow the process's locale.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def describe_day(day: date) -> str:
    """Return, for example, "Tuesday 29 December 2026"."""
    return f"{WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]} {day.year}"


def describe_time(moment: datetime) -> str:
    """Return, for example, "Tuesday 29 December 2026, 14:00", in the moment's own zone."""
    return f"{describe_day(moment)}, {moment:%H:%M}"


def describe_zone(zone: tzinfo) -> str:
    """Return, for example, "New York" or "UTC+02:00"."""
    name = str(zone)
    if name.startswith("Etc/"):  # in these names the sign is the other way round
        return str(timezone(zone.utcoffset(None) or timedelta()))
    return name.rpartition("/")[2].replace("_", " ")


def as_phrase(value: date) -> str:
    """Return text that reads back as this wall time, or as this day.

    A day is in words, because as the end of an event an ISO date would be the day after the last.
    """
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return describe_day(value).partition(" ")[2]


def describe_span(start: datetime, end: datetime) -> str:
    """Return, for example, "Tuesday 29 December 2026, 14:00–15:00", in the start's zone."""
    if start.tzinfo is not None:
        end = end.astimezone(start.tzinfo)
    if end.date() == start.date():
        return f"{describe_time(start)}–{end:%H:%M}"
    return f"{describe_time(start)} – {describe_time(end)}"
