"""Which time of day a phrase names, and which moment that is in a zone."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Protocol

from assistant.dates.describe import describe_time
from assistant.dates.phrase import Phrase
from assistant.dates.pieces import Clock, DateError, PartOfDay, UnclearHour, Weekday


class Hours(Protocol):
    """The owner's working hours."""

    @property
    def start(self) -> time: ...

    @property
    def end(self) -> time: ...


def wall_times(phrase: Phrase, day: date) -> list[datetime]:
    """Return each naive time of that day that may be meant: none, one, or am and pm."""
    clock = phrase.get(Clock)
    if clock is None:
        return []
    twelve_hour = clock.dial in ("am", "pm")
    if clock.minute > 59 or clock.hour > 23 or (twelve_hour and not 1 <= clock.hour <= 12):
        raise DateError(
            f'"{phrase.text}" is not a time on the clock. '
            "Use 00:00 to 23:59, or 1 to 12 with am or pm."
        )
    # The number in "Friday 10" or "tomorrow 15" may be a day of the month.
    if clock.dial == "bare" and (clock.hour > 12 or _is_after_weekday(phrase)):
        raise DateError(
            f'The number in "{phrase.text}" is ambiguous. '
            'For an hour, put "at" before it. For a day, add its month.'
        )
    if clock.dial in ("open", "bare") and clock.hour and not phrase.get(PartOfDay):
        hours = [clock.hour, clock.hour + 12]
    else:
        hours = [_settle_hour(clock, phrase)]
    midnight, minutes = datetime.combine(day, time()), clock.minute + clock.shift
    return [midnight + timedelta(hours=hour, minutes=minutes) for hour in hours]


def _is_after_weekday(phrase: Phrase) -> bool:
    return bool(phrase.get(Weekday)) and phrase.has_only(Weekday, Clock)


def choose_reading(text: str, walls: list[datetime], hours: Hours | None) -> datetime:
    """Return the only reading, or else the only one within working hours, on whatever day."""
    fitting = [wall for wall in walls if hours and hours.start <= wall.time() <= hours.end]
    if len(fitting or walls) > 1:
        raise UnclearHour(text, walls[0], walls[1])
    return (fitting or walls)[0]


def _settle_hour(clock: Clock, phrase: Phrase) -> int:
    part = phrase.get(PartOfDay)
    if clock.dial == "midnight":
        hours = [24]
    elif clock.dial in ("am", "pm"):
        hours = [clock.hour % 12 + (12 if clock.dial == "pm" else 0)]
    elif part and 1 <= clock.hour <= 12:
        hours = list(range(clock.hour % 12, 25, 12))
    else:
        hours = [clock.hour]
    if part is None:
        return hours[0]

    first, last = part.value
    for hour in [0, 24] if hours == [0] else hours:
        if first <= hour <= last:
            return hour
    raise DateError(
        f'The hour in "{phrase.text}" does not fit that part of the day. '
        "Give the day it falls on and the time with am or pm."
    )


def place(wall: datetime, zone: tzinfo | None) -> datetime:
    """Return the one moment at which the zone's clocks show a naive time."""
    first, second = wall.replace(tzinfo=zone, fold=0), wall.replace(tzinfo=zone, fold=1)
    if first.utcoffset() == second.utcoffset():
        return first
    if first.astimezone(UTC) > second.astimezone(UTC):
        raise DateError(
            f"{describe_time(wall)} does not exist in {zone}, because the clocks go forward. "
            "Choose an earlier or a later time."
        )
    raise DateError(
        f"{describe_time(wall)} happens twice in {zone}, because the clocks go back. "
        f"Add the offset: {first.isoformat(timespec='minutes')} for the first, "
        f"or {second.isoformat(timespec='minutes')} for the second."
    )


def start_of_day(day: date, zone: tzinfo | None) -> datetime:
    # The trip through UTC gives 01:00 in zones whose clocks skip midnight.
    return datetime.combine(day, time(), zone).astimezone(UTC).astimezone(zone)


def after(moment: datetime, length: timedelta) -> datetime:
    """Add elapsed time. Adding to a zoned datetime directly would move the wall clock instead."""
    return (moment.astimezone(UTC) + length).astimezone(moment.tzinfo)
