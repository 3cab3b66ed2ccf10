"""Which times can be offered to someone, and which few of them are."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from assistant.accounts import Accounts, availability, calendar_mail
from assistant.accounts.availability import FreeTime
from assistant.accounts.calendars import Span
from assistant.accounts.calendars.free_time import gaps
from assistant.actions.calendar import holds
from assistant.actions.calendar.offering import now_of

OFFERED = 3
NOTICE = timedelta(hours=2)  # the least that a guest is given to answer
_AMPLE_NOTICE = timedelta(hours=20)
_STEP = timedelta(minutes=30)


def free_time(
    accounts: Accounts,
    period: Span,
    length: timedelta,
    guests: Sequence[str] = (),
    *,
    own: Collection[str] = (),
    avoiding: Sequence[Span] = (),
) -> FreeTime:
    """Within working hours, and clear of events, mailed invitations and offers.

    The times of the offers whose ids are in `own` count as free.
    """
    taken = [*_spoken_for(accounts, period, own), *avoiding]
    now, ours = now_of(accounts), partial(holds.belongs_to, own)
    return availability.find(
        accounts, now, period, length, guests, also_busy=taken, ignoring=ours, fresh=True
    )


def is_untaken(accounts: Accounts, span: Span, own: Collection[str]) -> bool:
    """For a time that has been offered, and so needs neither working hours nor a buffer."""
    start, end = (each.astimezone(UTC) for each in span)
    events = accounts.calendar.between(start, end, fresh=True).events
    others = [each for each in events if not holds.belongs_to(own, each)]
    return any(gaps(others, start, end, end - start, also_busy=_reserved(accounts, own)))


def offers_to(accounts: Accounts, guest: str, title: str = "") -> set[str]:
    """The ids of the offers to this person alone, or of those among them with this title.

    A reply to that person may well name their times again.
    """
    assert accounts.reservations
    every = accounts.reservations.every()
    every = [each for each in every if not title or each.title.casefold() == title.casefold()]
    return {it.offer_id for it in every if [*map(str.lower, it.guests)] == [guest.lower()]}


def fits(start: datetime, length: timedelta, stretches: Sequence[Span]) -> bool:
    start = start.astimezone(UTC)
    return any(opens <= start and start + length <= closes for opens, closes in stretches)


def pick(
    stretches: Sequence[Span], length: timedelta, now: datetime, kept: Sequence[datetime] = ()
) -> list[datetime]:
    """Early times on different days, in the morning and the afternoon. `now` gives the zone."""
    starts = [each for each in _starts(stretches, length) if each >= now + NOTICE]
    chosen = [each.astimezone(UTC) for each in kept]

    def drawbacks(start: datetime) -> tuple[bool, bool, timedelta, int, bool]:
        local, others = start.astimezone(now.tzinfo), [it.astimezone(now.tzinfo) for it in chosen]
        same_day = [it for it in others if it.date() == local.date()]
        return (
            start < now + _AMPLE_NOTICE and starts[-1] >= now + _AMPLE_NOTICE,
            bool(same_day),
            -min([length + NOTICE, *(abs(it - local) for it in same_day)]),
            local.toordinal(),
            any((it.hour < 12) == (local.hour < 12) for it in others[-1:]),
        )

    while len(chosen) < OFFERED:
        if not (left := [it for it in starts if all(abs(it - c) >= length for c in chosen)]):
            break
        chosen.append(min(left, key=drawbacks))
    return sorted(chosen)


def _starts(stretches: Sequence[Span], length: timedelta) -> Iterator[datetime]:
    """On the hour and the half hour, unless only the very start of a stretch leaves room."""
    for opens, closes in stretches:
        start = opens.astimezone(UTC)
        rounded = start + timedelta(minutes=-opens.minute % 30)
        start = rounded if rounded + length <= closes else start
        while start + length <= closes:
            yield start
            start += _STEP


def _spoken_for(accounts: Accounts, period: Span, own: Collection[str]) -> list[Span]:
    mailed = calendar_mail.waiting(accounts, now_of(accounts)).between(*period)
    asked = [
        (event.start, event.end) for mail, event in mailed if mail.asks_for_time and event.busy
    ]
    return [*_reserved(accounts, own), *asked]


def _reserved(accounts: Accounts, own: Collection[str]) -> list[Span]:
    assert accounts.reservations
    return [(it.start, it.end) for it in accounts.reservations.every() if it.offer_id not in own]
