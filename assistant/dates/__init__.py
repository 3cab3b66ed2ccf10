"""Date and time phrases in English, Chinese and ISO 8601, read strictly.

Working hours settle whether an hour is am or pm. Any other phrase with two readings is an error:
a refusal costs a person one more message, and a guess costs them a meeting.

`anchor` is the moment the phrase was said. It is aware, and its zone is the owner's. An hour that
the working `hours` do not settle raises UnclearHour. A phrase may name another zone, and its moment
is still given in the owner's. A zone or a day that is in doubt raises UnclearTime.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from assistant.dates.clock import Hours, after, place, start_of_day, wall_times
from assistant.dates.days import check_year, find_day, find_days
from assistant.dates.describe import (
    as_phrase,
    describe_day,
    describe_span,
    describe_time,
    describe_zone,
)
from assistant.dates.durations import COUNT, DURATION, read_count, read_duration
from assistant.dates.iso import has_offset, read_day_edge, read_timestamp
from assistant.dates.moments import moment_or_day
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import Clock, DateError, PartOfDay, UnclearHour, UnclearTime, Weekday
from assistant.dates.zones import ZONE_ADVICE, split_zone, with_iana_name

__all__ = [
    "DateError",
    "UnclearHour",
    "UnclearTime",
    "as_phrase",
    "describe_day",
    "describe_span",
    "describe_time",
    "describe_zone",
]

# "10pm to 1am" is an evening out. "3pm to 2pm" is a slip, not a 23-hour meeting.
_LONGEST_OVERNIGHT = timedelta(hours=12)
_BEFORE_LENGTH = re.compile(r"^(?:for |持续)")
_BEFORE_END = re.compile(r"^(?:until |till |to |到|至)")
_WHOLE_DAYS = re.compile(rf"(?P<count>{COUNT})[ -]?(?:days?|天|(?P<weeks>weeks?))", re.ASCII)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_SHIFT = re.compile(
    rf"(?:by )?(?P<amount>(?P<length>{DURATION})|(?P<count>{COUNT}) (?P<unit>day|week)s?)"
    r"(?: (?P<way>later|earlier))?",
    re.ASCII,
)


def read_zone(text: str) -> tzinfo:
    """Return the zone of an IANA name, a place, an abbreviation or an offset."""
    rest, named = split_zone(normalise(text))
    if rest or named is None:
        raise DateError(f'"{normalise(text)}" is not a known time zone. {ZONE_ADVICE}')
    return named.zone


def zone_named(text: str) -> ZoneInfo:
    """As `read_zone`, where the zone must have an IANA name."""
    if zone := with_iana_name(read_zone(text)):
        return zone
    raise DateError(f'No zone keeps "{normalise(text).upper()}" all year. Name a city.')


def zone_in(phrase: str) -> ZoneInfo | None:
    """Return the zone that a phrase names. The offset of an ISO 8601 timestamp is no zone."""
    named = split_zone(normalise(phrase))[1]
    return with_iana_name(named.zone) if named else None


def with_zone(phrase: str, zone: tzinfo | None) -> str:
    """Return a phrase that is read in the zone, unless it has a zone or an offset of its own."""
    text = normalise(phrase)
    if zone is None or split_zone(text)[0] != text or has_offset(text):
        return phrase
    return f"{text} {zone}"


def resolve_time(text: str, anchor: datetime, hours: Hours | None = None) -> datetime:
    """Return the moment a phrase names. It must have a clock time."""
    found = moment_or_day(normalise(text), anchor, hours)
    if not isinstance(found, datetime):
        raise DateError(f'"{normalise(text)}" has no time of day. Add one, such as "at 2pm".')
    return found


def resolve_end(
    text: str, start: datetime, anchor: datetime, hours: Hours | None = None
) -> datetime:
    """Return the end of an event, given as a time or a length. It must be after the start."""
    start = start.astimezone(anchor.tzinfo)
    text = normalise(text)
    length = read_duration(_BEFORE_LENGTH.sub("", split_zone(text)[0]))
    if length is None:
        text = _BEFORE_END.sub("", text)
        end = _end_by_start(text, start, anchor) or resolve_time(text, anchor, hours)
    else:
        end = after(start, length)
    if end.astimezone(UTC) <= start.astimezone(UTC):
        raise DateError(
            f"The end ({describe_time(end)}) is not after the start ({describe_time(start)}). "
            "Give a later end, with its day if that differs, or a length."
        )
    check_year(end.year)
    return end


def check_end(text: str, anchor: datetime) -> None:
    """Raise DateError if the text could not end any event, whatever its start."""
    text = _BEFORE_END.sub("", _BEFORE_LENGTH.sub("", normalise(text)))
    length = split_zone(text)[0]
    if read_duration(length) is None and not _WHOLE_DAYS.fullmatch(length):
        resolve_day(text, anchor)


def resolve_day(text: str, anchor: datetime) -> date:
    """Return the day a phrase names, or the day its time falls on."""
    try:
        found = moment_or_day(normalise(text), anchor)
    except UnclearHour as unclear:
        found = unclear.earlier
    return found.date() if isinstance(found, datetime) else found


def resolve_moment_or_day(
    text: str, anchor: datetime, hours: Hours | None = None
) -> datetime | date:
    """Return the moment a phrase names, or its day if it has no clock time."""
    return moment_or_day(normalise(text), anchor, hours)


def is_bare_time(text: str) -> bool:
    """Whether a phrase names a time of day and no day."""
    text = _BEFORE_END.sub("", normalise(text))
    try:
        return not read_timestamp(text, UTC) and read_phrase(text).has_only(Clock, PartOfDay)
    except DateError:
        return False


def names_time_of_day(text: str) -> bool:
    """Whether a phrase says what the clock shows, as "Friday" and "a week later" do not."""
    text = _BEFORE_END.sub("", normalise(text))
    try:
        return bool(read_timestamp(text, UTC) or read_phrase(text).get(Clock))
    except DateError:
        return False


def resolve_move(
    text: str, current: datetime, anchor: datetime, hours: Hours | None = None
) -> datetime:
    """Return a new start. A bare time keeps the current day, and a bare day the current time."""
    text, zone = normalise(text), anchor.tzinfo
    current = current.astimezone(zone)
    rest, named = split_zone(text)
    there = current.astimezone(named.zone) if named else current
    if moved := _shifted(rest, there):
        return moved.astimezone(zone)
    found = moment_or_day(text, current if is_bare_time(text) else anchor, hours)
    if isinstance(found, datetime):
        return found
    if read_phrase(text).get(PartOfDay):
        return resolve_time(text, anchor)  # "Friday morning" asks for a time, and names none
    return place(datetime.combine(found, there.time()), there.tzinfo).astimezone(zone)


def resolve_start_day(text: str, anchor: datetime) -> date:
    """Return the first day of an all-day event."""
    stamp = read_day_edge(normalise(text), anchor.tzinfo)
    return stamp.date() if stamp else resolve_day(text, anchor)


def names_whole_day(text: str, anchor: datetime) -> bool:
    """Whether a phrase names a day with no time, or with midnight."""
    text = normalise(text)
    try:
        found = read_day_edge(text, anchor.tzinfo) or moment_or_day(text, anchor)
    except UnclearHour:
        return False
    return not isinstance(found, datetime) or found.time() == time()


def resolve_end_day(text: str, start: date, anchor: datetime) -> date:
    """Return the day after an all-day event. Words name its last day, and ISO 8601 the next."""
    text = _BEFORE_END.sub("", _BEFORE_LENGTH.sub("", normalise(text)))
    if length := _WHOLE_DAYS.fullmatch(split_zone(text)[0]):
        end = start + timedelta(read_count(length["count"]) * (7 if length["weeks"] else 1))
    else:
        stamp = read_day_edge(text, anchor.tzinfo)
        # In "Monday to Wednesday", the Wednesday is the one after that Monday.
        relative = not stamp and read_phrase(text).has_only(Weekday, Clock, PartOfDay)
        end = resolve_start_day(text, start_of_day(start, anchor.tzinfo) if relative else anchor)
        exclusive = stamp.time() == time() if stamp else _ISO_DAY.fullmatch(split_zone(text)[0])
        if end == start or not exclusive:
            end += timedelta(1)
    if end <= start:
        raise DateError(
            f"The end is before the start ({describe_day(start)}). "
            "Give the last day, or a number of days."
        )
    check_year(end.year)
    return end


def resolve_period(
    text: str, anchor: datetime, hours: Hours | None = None
) -> tuple[datetime, datetime]:
    """Return the start and the exclusive end of a phrase's days. A clock time gives (t, t)."""
    text, zone = normalise(text), anchor.tzinfo
    named = split_zone(text)[1]
    days = None if read_timestamp(text, zone) else find_days(read_phrase(text), anchor.date())
    if days is None:
        found = moment_or_day(text, anchor, hours)
        if isinstance(found, datetime):
            return found, found
        days = found, found + timedelta(days=1)
    if named:
        raise DateError(f'"{text}" names a time zone but no time of day. Add the time.')
    return start_of_day(days[0], zone), start_of_day(days[1], zone)


def _end_by_start(text: str, start: datetime, anchor: datetime) -> datetime | None:
    """Return the end if the start supplies its day, or its am or pm: the first that follows."""
    if read_timestamp(text, start.tzinfo):
        return None
    phrase = read_phrase(text)
    if phrase.zone:
        start = start.astimezone(phrase.zone.zone)
    walls = wall_times(phrase, start.date())
    if walls and phrase.has_only(Clock, PartOfDay):
        walls = [_overnight(wall, start) for wall in walls]
    elif len(walls) < 2 or find_day(phrase, anchor.date()) != start.date():
        return None
    following = [wall for wall in walls if wall > start.replace(tzinfo=None)]
    wall = min(following, default=walls[-1])
    if phrase.zone:
        phrase.zone.check(wall, anchor.tzinfo)
    return place(wall, start.tzinfo).astimezone(anchor.tzinfo)


def _overnight(wall: datetime, start: datetime) -> datetime:
    next_day = wall + timedelta(days=1)
    length = next_day.replace(tzinfo=start.tzinfo).astimezone(UTC) - start.astimezone(UTC)
    passed = wall <= start.replace(tzinfo=None)
    return next_day if passed and length <= _LONGEST_OVERNIGHT else wall


def _shifted(text: str, current: datetime) -> datetime | None:
    """Return the new time, or None if the normalised text is not a shift."""
    if not (match := _SHIFT.fullmatch(text)):
        return None
    if not match["way"]:
        amount = match["amount"]
        raise DateError(
            f'"{text}" does not say which way. Write "{amount} later" or "{amount} earlier".'
        )
    sign = 1 if match["way"] == "later" else -1
    if match["length"]:
        moved = after(current, sign * (read_duration(match["length"]) or timedelta()))
    else:
        # Whole days keep the time of day across a clock change.
        days = timedelta(read_count(match["count"]) * (7 if match["unit"] == "week" else 1))
        moved = place(current.replace(tzinfo=None) + sign * days, current.tzinfo)
    check_year(moved.year)
    return moved
