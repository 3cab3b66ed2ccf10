"""ISO 8601 timestamps."""

import re
from datetime import datetime, tzinfo

from assistant.dates.clock import place
from assistant.dates.days import check_year
from assistant.dates.describe import describe_zone
from assistant.dates.pieces import DateError
from assistant.dates.zones import split_zone

_DATE = r"(?P<year>\d{4})(?:-\d\d-\d\d|\d{4})"
_TIME = r"(?P<time>\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?|(?<=t)\d{4}(?:\d\d)?)"
_OFFSET = r"(?P<offset>z|[+-]\d\d(?::?[0-5]\d)?)"
_TIMESTAMP = re.compile(rf"{_DATE}(?P<gap>[t ]){_TIME}(?: ?{_OFFSET})?", re.ASCII)


def read_timestamp(text: str, zone: tzinfo | None) -> datetime | None:
    """Return the moment a normalised text names, or None if it is not a timestamp."""
    text, named = split_zone(text)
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
    if named and not offset:
        named.check(moment, zone)
        moment = place(moment, named.zone)
    elif (
        named and offset != "z" and moment.astimezone(named.zone).utcoffset() != moment.utcoffset()
    ):
        raise DateError(
            f'The offset in "{text.upper()}" is not that of {describe_zone(named.zone)} on that '
            "day. Give the offset or the zone, and not both."
        )
    return moment.astimezone(zone) if moment.tzinfo else place(moment, zone)


def has_offset(text: str) -> bool:
    """Whether a normalised text is a timestamp that says which moment it is."""
    return bool((match := _TIMESTAMP.fullmatch(text)) and match["offset"])


def read_day_edge(text: str, zone: tzinfo | None) -> datetime | None:
    """Return a timestamp's wall time. At 00:00 or 23:59 it means a date, whatever its offset."""
    match, moment = _TIMESTAMP.fullmatch(split_zone(text)[0]), read_timestamp(text, zone)
    if match is None or moment is None:
        return None
    written = datetime.fromisoformat(match[0][: match.end("time")].upper())
    return written if f"{written:%H:%M}" in ("00:00", "23:59") else moment.replace(tzinfo=None)
