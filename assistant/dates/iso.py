"""ISO 8601 timestamps."""

import re
from datetime import datetime, tzinfo

from assistant.dates.clock import place
from assistant.dates.days import check_year
from assistant.dates.pieces import DateError

_DATE = r"(?P<year>\d{4})(?:-\d\d-\d\d|\d{4})"
_TIME = r"(?P<time>\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?|(?<=t)\d{4}(?:\d\d)?)"
_OFFSET = r"(?P<offset>z|[+-]\d\d(?::?[0-5]\d)?)"
_TIMESTAMP = re.compile(rf"{_DATE}(?P<gap>[t ]){_TIME}(?: ?{_OFFSET})?", re.ASCII)


def read_timestamp(text: str, zone: tzinfo | None) -> datetime | None:
    """Return the moment a normalised text names, or None if it is not a timestamp."""
    match = _TIMESTAMP.fullmatch(text)
    if match is None:
        return None
    check_year(int(match["year"]))
    clock, offset = match["time"], match["offset"] or ""
    if match["gap"] == " " and len(clock) == 5 and offset[:1] == "-" and offset[1:] > clock:
        raise DateError(
            f'"{text}" could be a range or a time with an offset. '
            "Give one time, with a T before it if it has an offset."
        )
    try:
        moment = datetime.fromisoformat(text[: match.end("time")].upper() + offset.upper())
    except ValueError:
        raise DateError(
            f'"{text.upper()}" is not a real date and time. Check the month, day and hour.'
        ) from None
    return moment.astimezone(zone) if offset else place(moment, zone)


def read_day_edge(text: str, zone: tzinfo | None) -> datetime | None:
    """Return a timestamp's wall time. At 00:00 or 23:59 it means a date, whatever its offset."""
    match, moment = _TIMESTAMP.fullmatch(text), read_timestamp(text, zone)
    if match is None or moment is None:
        return None
    written = datetime.fromisoformat(text[: match.end("time")].upper())
    return written if f"{written:%H:%M}" in ("00:00", "23:59") else moment.replace(tzinfo=None)
