"""Date and time phrases in English, Chinese and ISO 8601, read strictly.

Working hours settle whether an hour is am or pm. Any other phrase with two readings is an error:
a refusal costs a person one more message, and a guess costs them a meeting.

`anchor` is the moment the phrase was said. It is aware, and its zone is the owner's. An hour that
the working `hours` do not settle raises UnclearHour.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

from assistant.dates.clock import Hours, after, choose_reading, place, start_of_day, wall_times
from assistant.dates.days import check_year, find_day, find_days
from assistant.dates.describe import as_phrase, describe_day, describe_span, describe_time
from assistant.dates.durations import COUNT, DURATION, read_count, read_duration
from assistant.dates.iso import read_day_edge, read_timestamp
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import Clock, DateError, Elapsed, PartOfDay, UnclearHour, Weekday

__all__ = [
    "DateError",
    "UnclearHour",
    "as_phrase",
    "describe_day",
    "describe_span",
    "describe_time",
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


def resolve_time(text: str, anchor: datetime, hours: Hours | None = None) -> datetime:
    """Return the moment a phrase names. It must have a clock time."""
    found = _moment_or_day(normalise(text), anchor, hours)
    if not isinstance(found, datetime):
        raise DateError(f'"{normalise(text)}" has no time of day. Add one, such as "at 2pm".')
    return found


def resolve_end(
    text: str, start: datetime, anchor: datetime, hours: Hours | None = None
) -> datetime:
    """Return the end of an event, given as a time or a length. It must be after the start."""
    start = start.astimezone(anchor.tzinfo)
    text = normalise(text)
    length = read_duration(_BEFORE_LENGTH.sub("", text))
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
    if read_duration(text) is None and not _WHOLE_DAYS.fullmatch(text):
        resolve_day(text, anchor)


def resolve_day(text: str, anchor: datetime) -> date:
    """Return the day a phrase names, or the day its time falls on."""
    try:
        found = _moment_or_day(normalise(text), anchor)
    except UnclearHour as unclear:
        found = unclear.earlier
    return found.date() if isinstance(found, datetime) else found


def resolve_moment_or_day(
    text: str, anchor: datetime, hours: Hours | None = None
) -> datetime | date:
    """Return the moment a phrase names, or its day if it has no clock time."""
    return _moment_or_day(normalise(text), anchor, hours)


def is_bare_time(text: str) -> bool:
    """Whether a phrase names a time of day and no day."""
    text = _BEFORE_END.sub("", normalise(text))
    try:
        return not read_timestamp(text, UTC) and read_phrase(text).has_only(Clock, PartOfDay)
    except DateError:
        return False


def resolve_move(
    text: str, current: datetime, anchor: datetime, hours: Hours | None = None
) -> datetime:
    """Return a new start. A bare time keeps the current day, and a bare day the current time."""
    text, zone = normalise(text), anchor.tzinfo
    current = current.astimezone(zone)
    if moved := _shifted(text, current):
        return moved
    found = _moment_or_day(text, current if is_bare_time(text) else anchor, hours)
    if isinstance(found, datetime):
        return found
    if read_phrase(text).get(PartOfDay):
        return resolve_time(text, anchor)  # "Friday morning" asks for a time, and names none
    return place(datetime.combine(found, current.time()), zone)


def resolve_start_day(text: str, anchor: datetime) -> date:
    """Return the first day of an all-day event."""
    stamp = read_day_edge(normalise(text), anchor.tzinfo)
    return stamp.date() if stamp else resolve_day(text, anchor)


def names_whole_day(text: str, anchor: datetime) -> bool:
    """Whether a phrase names a day with no time, or with midnight."""
    text = normalise(text)
    try:
        found = read_day_edge(text, anchor.tzinfo) or _moment_or_day(text, anchor)
    except UnclearHour:
        return False
    return not isinstance(found, datetime) or found.time() == time()


def resolve_end_day(text: str, start: date, anchor: datetime) -> date:
    """Return the day after an all-day event. Words name its last day, and ISO 8601 the next."""
    text = _BEFORE_END.sub("", _BEFORE_LENGTH.sub("", normalise(text)))
    if length := _WHOLE_DAYS.fullmatch(text):
        end = start + timedelta(read_count(length["count"]) * (7 if length["weeks"] else 1))
    else:
        stamp = read_day_edge(text, anchor.tzinfo)
        # In "Monday to Wednesday", the Wednesday is the one after that Monday.
        relative = not stamp and read_phrase(text).has_only(Weekday, Clock, PartOfDay)
        end = resolve_start_day(text, start_of_day(start, anchor.tzinfo) if relative else anchor)
        exclusive = stamp.time() == time() if stamp else _ISO_DAY.fullmatch(text)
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
    days = None if read_timestamp(text, zone) else find_days(read_phrase(text), anchor.date())
    if days is None:
        found = _moment_or_day(text, anchor, hours)
        if isinstance(found, datetime):
            return found, found
        days = found, found + timedelta(days=1)
    return start_of_day(days[0], zone), start_of_day(days[1], zone)


def _moment_or_day(text: str, anchor: datetime, hours: Hours | None = None) -> datetime | date:
    found = read_timestamp(text, anchor.tzinfo) or _from_words(text, anchor, hours)
    check_year(found.year)
    return found


def _from_words(text: str, anchor: datetime, hours: Hours | None) -> datetime | date:
    phrase = read_phrase(text)
    if elapsed := phrase.get(Elapsed):
        if not phrase.has_only(Elapsed):
            raise DateError(f'"{text}" counts from now and also names a time. Give just one.')
        return after(anchor, elapsed.length)
    day = find_day(phrase, anchor.date()) or anchor.date()
    walls = wall_times(phrase, day)
    return place(choose_reading(text, walls, hours), anchor.tzinfo) if walls else day


def _end_by_start(text: str, start: datetime, anchor: datetime) -> datetime | None:
    """Return the end if the start supplies its day, or its am or pm: the first that follows."""
    if read_timestamp(text, start.tzinfo):
        return None
    phrase = read_phrase(text)
    walls = wall_times(phrase, start.date())
    if walls and phrase.has_only(Clock, PartOfDay):
        walls = [_overnight(wall, start) for wall in walls]
    elif len(walls) < 2 or find_day(phrase, anchor.date()) != start.date():
        return None
    following = [wall for wall in walls if wall > start.replace(tzinfo=None)]
    return place(min(following, default=walls[-1]), start.tzinfo)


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
