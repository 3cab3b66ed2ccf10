"""Which moment a phrase names, in the owner's zone or in one that the phrase names."""

from datetime import date, datetime, timedelta

from assistant.dates.clock import Hours, after, choose_reading, place, wall_times
from assistant.dates.days import check_year, find_day
from assistant.dates.describe import describe_time, describe_zone
from assistant.dates.iso import read_timestamp
from assistant.dates.phrase import Phrase, read_phrase
from assistant.dates.pieces import DateError, DaysAhead, Elapsed, UnclearHour, UnclearTime
from assistant.dates.zones import Named


def moment_or_day(text: str, anchor: datetime, hours: Hours | None = None) -> datetime | date:
    """`text` is normalised. A moment is given in the anchor's zone."""
    found = read_timestamp(text, anchor.tzinfo) or _from_words(read_phrase(text), anchor, hours)
    check_year(found.year)
    return found


def _from_words(phrase: Phrase, anchor: datetime, hours: Hours | None) -> datetime | date:
    if elapsed := phrase.get(Elapsed):
        if not phrase.has_only(Elapsed):
            raise DateError(
                f'"{phrase.text}" counts from now and also names a time. Give just one.'
            )
        return after(anchor, elapsed.length)
    day = find_day(phrase, anchor.date())
    if not (walls := wall_times(phrase, day or anchor.date())):
        return day or anchor.date()
    if phrase.zone is None:
        return place(choose_reading(phrase.text, walls, hours), anchor.tzinfo)
    there, home = phrase.zone.zone, anchor.tzinfo
    if day is None:
        walls = [_on_own_day(wall, phrase.zone, anchor) for wall in walls]
    wall = _choose_hour(phrase.text, walls, phrase.zone, anchor, hours)
    if day and phrase.get(DaysAhead):
        wall = _choose_day(phrase, phrase.zone, wall, day, anchor)
    phrase.zone.check(wall, home)
    return place(wall, there).astimezone(home)


def _at_home(wall: datetime, named: Named, anchor: datetime) -> datetime:
    return wall.replace(tzinfo=named.zone).astimezone(anchor.tzinfo)


def _on_own_day(wall: datetime, named: Named, anchor: datetime) -> datetime:
    """A time with no day is on the owner's day, but not on a day that is over there."""
    to_own_day = anchor.date() - _at_home(wall, named, anchor).date()
    to_their_day = anchor.astimezone(named.zone).date() - anchor.date()
    return wall + max(to_own_day, min(to_their_day, timedelta()))


def _choose_hour(
    text: str, walls: list[datetime], named: Named, anchor: datetime, hours: Hours | None
) -> datetime:
    """The only reading, or else the only one that is within working hours there or at home."""
    at_home = {wall: _at_home(wall, named, anchor).replace(tzinfo=None) for wall in walls}
    fitting = [
        wall
        for wall in walls
        if hours and any(hours.start <= it.time() <= hours.end for it in (wall, at_home[wall]))
    ]
    if len(fitting or walls) > 1:
        raise UnclearHour(text, walls[0], walls[1], at_home=sorted(at_home.values()))
    return (fitting or walls)[0]


def _choose_day(
    phrase: Phrase, named: Named, wall: datetime, day: date, anchor: datetime
) -> datetime:
    """Where the date is already another, or still is, "tomorrow" may be counted from either."""
    apart = anchor.astimezone(named.zone).date() - anchor.date()
    if apart == timedelta() or _at_home(wall, named, anchor).date() == day:
        return wall
    readings = sorted((wall, wall + apart))
    ahead = [it for it in readings if _at_home(it, named, anchor).timestamp() > anchor.timestamp()]
    if len(ahead) < 2:
        return ahead[0] if ahead else wall
    first, second = (
        f"{describe_time(it)} there ({describe_time(_at_home(it, named, anchor))} for you)"
        for it in readings
    )
    raise UnclearTime(
        f'The date in {describe_zone(named.zone)} is not yours just now. Does "{phrase.text}" '
        f"mean {first}, or {second}? Give the date there."
    )
