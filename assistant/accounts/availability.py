"""When the owner is free, within the hours of everyone who is to meet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from enum import Enum, auto
from functools import reduce

from assistant.accounts import Accounts
from assistant.accounts.calendars import Event, Listing, Span
from assistant.accounts.calendars.free_time import gaps
from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts.zones import zones_of
from assistant.owner import Owner

WAKING = (time(7), time(22))
_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)


class Fit(Enum):
    """Whose working hours are kept. Each is used only where those before it never overlap."""

    EVERYONES = auto()
    OWNERS = auto()  # and the others are awake
    NOBODYS = auto()  # but all are awake
    NONE = auto()  # someone is always asleep, so no time is found


@dataclass(frozen=True)
class FreeTime:
    stretches: list[Span]  # in the owner's zone
    fit: Fit
    zones: Mapping[str, tzinfo]  # of the people who are known to keep other clocks than the owner
    unplaced: list[str]  # the people whose zone is not known
    seen: list[str]  # the people whose busy times the server gave
    unseen: list[str]
    listing: Listing  # the owner's own events, for its caveat


def find(
    accounts: Accounts,
    now: datetime,
    period: Span,
    length: timedelta,
    people: Sequence[str] = (),
    *,
    also_busy: Iterable[Span] = (),
    ignoring: Callable[[Event], bool] = lambda event: False,
    zones: Mapping[str, tzinfo] | None = None,
    fresh: bool = False,
) -> FreeTime:
    """The stretches of the period, from now on, that are at least `length` long.

    Others are taken to keep the owner's working hours in their own zone, which is the one in
    `zones` or else in the address book. The buffer stays clear of events and of `also_busy`.
    """
    calendar, owner, buffer = accounts.calendar, accounts.owner, accounts.owner.hours.buffer
    start, end = max(period[0].astimezone(UTC), _next_quarter(now)), period[1].astimezone(UTC)
    others = [person for person in people if not owner.has_address(person)]
    known = {**zones_of(accounts.contacts, others), **(zones or {})}
    elsewhere = {who: zone for who, zone in known.items() if _differs(zone, owner.zone, period)}
    fit = _best_fit(owner, {*elsewhere.values()}, period[0], length)
    windows = _windows(owner, {*elsewhere.values()}, fit, (start, end))

    listing, theirs = Listing(()), {}
    if windows:
        first, last = (edge.astimezone(owner.zone) for edge in (windows[0][0], windows[-1][1]))
        listing = calendar.between(first - buffer, last + buffer, fresh=fresh)
        theirs = _busy_times(accounts, others, first, last)
    events = [event for event in listing.events if not ignoring(event)]
    busy = [(taken - buffer, freed + buffer) for taken, freed in also_busy]
    busy += [span for spans in theirs.values() for span in spans]
    left = list(gaps(events, start, end, length, buffer, busy))
    return FreeTime(
        stretches=[
            (opens.astimezone(owner.zone), closes.astimezone(owner.zone))
            for opens, closes in _common(windows, left)
            if closes - opens >= length
        ],
        fit=fit,
        zones=elsewhere,
        unplaced=[person for person in others if person.lower() not in known],
        seen=[person for person in others if person in theirs],
        unseen=[person for person in others if person not in theirs],
        listing=listing,
    )


def _busy_times(
    accounts: Accounts, people: Sequence[str], start: datetime, end: datetime
) -> dict[str, list[Span]]:
    try:
        return accounts.calendar.busy_times(people, start, end) if people else {}
    except AccountError:
        return {}  # they are then named as unseen


def _differs(zone: tzinfo, home: tzinfo, period: Span) -> bool:
    return any(it.astimezone(zone).utcoffset() != it.astimezone(home).utcoffset() for it in period)


def _best_fit(owner: Owner, zones: set[tzinfo], start: datetime, length: timedelta) -> Fit:
    """Judged over a week, since one day of it may be another's weekend."""

    def overlap(zones: set[tzinfo], fit: Fit) -> bool:
        windows = _windows(owner, zones, fit, (start, start + _WEEK + _DAY))
        return any(closes - opens >= length for opens, closes in windows)

    if not overlap(set(), Fit.EVERYONES):  # too long for a working day, wherever the others are
        return Fit.EVERYONES
    return next((fit for fit in Fit if overlap(zones, fit)), Fit.NONE)


def _windows(owner: Owner, zones: set[tzinfo], fit: Fit, period: Span) -> list[Span]:
    """The parts of the period that lie within everyone's hours, in UTC."""
    if fit is Fit.NONE:
        return []
    working = (owner.hours.start, owner.hours.end)
    waking = (min(WAKING[0], working[0]), max(WAKING[1], working[1]))
    hours = [(owner.zone, waking if fit is Fit.NOBODYS else working)]
    theirs = [(zone, working if fit is Fit.EVERYONES else waking) for zone in zones]
    daily = (_daily(zone, times, owner, period) for zone, times in (*hours, *theirs))
    return reduce(_common, daily, [(period[0].astimezone(UTC), period[1].astimezone(UTC))])


def _daily(zone: tzinfo, hours: tuple[time, time], owner: Owner, period: Span) -> list[Span]:
    first, last = (edge.astimezone(zone).date() for edge in period)
    days = (first + count * _DAY for count in range((last - first).days + 1))
    return [
        (
            datetime.combine(day, hours[0], zone).astimezone(UTC),
            datetime.combine(day, hours[1], zone).astimezone(UTC),
        )
        for day in days
        if day.weekday() in owner.hours.weekdays
    ]


def _common(one: list[Span], other: list[Span]) -> list[Span]:
    """What two lists of spans share. Both are in order."""
    shared = ((max(a, c), min(b, d)) for a, b in one for c, d in other)
    return [(start, end) for start, end in shared if start < end]


def _next_quarter(moment: datetime) -> datetime:
    moment = moment.astimezone(UTC)
    hour = moment.replace(minute=0, second=0, microsecond=0)
    return moment + (hour - moment) % timedelta(minutes=15)
