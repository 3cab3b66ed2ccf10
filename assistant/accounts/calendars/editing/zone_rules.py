"""A zone as a VTIMEZONE of yearly rules. Outlook misreads one that lists its changes as dates."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from icalendar import Timezone, TimezoneDaylight, TimezoneStandard, vRecur

# A rule that holds for this long holds for ever, as the calendar then repeats.
_CYCLE_YEARS = 28
_LAST_IRREGULAR_YEAR = 2030  # as far as the zones' data are known, but for lunar ones
_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_WEEK, _SECOND = timedelta(weeks=1), timedelta(seconds=1)


@dataclass(frozen=True)
class _Observance:
    before: timedelta
    after: timedelta
    name: str


def definition_of(zone: ZoneInfo, tzid: str, first_year: int) -> Timezone:
    first_year = min(max(first_year, 1970), 9000)
    definition, changes = Timezone(TZID=tzid), _changes(zone, first_year)
    start = datetime(first_year, 1, 1, tzinfo=UTC).astimezone(zone)
    offset = start.utcoffset() or timedelta()
    # A year's rules begin with its first change, which is early enough unless there is none.
    if not any(onsets[0].year == first_year for onsets in changes.values()):
        steady = _Observance(offset, offset, start.tzname() or tzid)
        definition.add_component(_part(steady, start.replace(tzinfo=None), ""))
    for observance, onsets in changes.items():
        split, rule = _regular_from(onsets, _last_year(first_year))
        for place, onset in enumerate(onsets[: split + 1]):
            definition.add_component(_part(observance, onset, rule if place == split else ""))
    return definition


def _part(
    observance: _Observance, onset: datetime, rule: str
) -> TimezoneDaylight | TimezoneStandard:
    part = TimezoneDaylight() if observance.after > observance.before else TimezoneStandard()
    part.add("DTSTART", onset)
    part.add("TZOFFSETFROM", observance.before)
    part.add("TZOFFSETTO", observance.after)
    part.add("TZNAME", observance.name)
    if rule:
        part.add("RRULE", vRecur.from_ical(f"FREQ=YEARLY;{rule}"))
    return part


def _last_year(first_year: int) -> int:
    return max(first_year, _LAST_IRREGULAR_YEAR) + _CYCLE_YEARS


@lru_cache(maxsize=64)
def _changes(zone: ZoneInfo, first_year: int) -> dict[_Observance, list[datetime]]:
    """When each change of offset comes, by the wall clock before it."""

    def offset(moment: datetime) -> timedelta:
        return moment.astimezone(zone).utcoffset() or timedelta()

    changes: dict[_Observance, list[datetime]] = defaultdict(list)
    moment = datetime(first_year, 1, 1, tzinfo=UTC)
    while moment.year <= _last_year(first_year):
        early, moment = moment, moment + _WEEK
        if (before := offset(early)) != offset(late := moment):
            while late - early > _SECOND:
                middle = early + (late - early) // _SECOND // 2 * _SECOND
                early, late = (middle, late) if offset(middle) == before else (early, middle)
            observance = _Observance(before, offset(late), late.astimezone(zone).tzname() or "")
            changes[observance].append((late + before).replace(tzinfo=None))
    return dict(changes)


def _regular_from(onsets: Sequence[datetime], last_year: int) -> tuple[int, str]:
    """From which of them on one yearly rule gives them all, and that rule, if there is one."""
    place, rules = len(onsets) - 1, list(_rules_for(onsets[-1]))
    while place and onsets[place - 1].year == onsets[place].year - 1:
        earlier = onsets[place - 1]
        shared = [rule for rule in _rules_for(earlier) if rule in rules]
        if not shared or earlier.time() != onsets[place].time():
            break
        place, rules = place - 1, shared
    lasts = onsets[-1].year >= last_year and len(onsets) - place >= _CYCLE_YEARS
    return (place, rules[0]) if lasts else (len(onsets), "")


def _rules_for(onset: datetime) -> Iterator[str]:
    """The plainest first."""
    month, day, weekday = f"BYMONTH={onset.month}", onset.day, _DAYS[onset.weekday()]
    if day + 7 > monthrange(onset.year, onset.month)[1]:
        yield f"{month};BYDAY=-1{weekday}"
    yield f"{month};BYDAY={(day + 6) // 7}{weekday}"
    yield f"{month};BYMONTHDAY={day}"
    for first in range(max(1, day - 6), min(day, 25) + 1):  # as in "the Sunday after the 1st"
        yield f"{month};BYDAY={weekday};BYMONTHDAY={','.join(map(str, range(first, first + 7)))}"
