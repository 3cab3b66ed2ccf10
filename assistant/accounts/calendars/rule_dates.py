"""The dates that a repeat rule gives, on the wall clock of its series."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr
from icalendar import vRecur

from assistant.accounts.calendars.clock import Clock

DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
FAR_YEAR = 9000  # some programs write “never” as 9999, which cannot be moved

_MOST = 100_000
_PERIODS = {
    "DAILY": relativedelta(days=1),
    "WEEKLY": relativedelta(weeks=1),
    "MONTHLY": relativedelta(months=1),
    "YEARLY": relativedelta(years=1),
}


def text_of(rule: vRecur) -> str:
    return str(rule.to_ical().decode())  # type: ignore[no-untyped-call]


def dates(rule: vRecur, start: datetime, clock: Clock) -> Iterator[datetime]:
    """`clock` is the one on which UNTIL is read."""
    last, count = None, rule.get("COUNT", [0])[0]
    if (until := rule.get("UNTIL")) and until[0].year < FAR_YEAR:
        timed = isinstance(until[0], datetime)
        last = clock.wall(until[0]) if timed else datetime.combine(until[0], time.max)
    for number, found in enumerate(_endless(rule, start)):
        if (last and found > last) or number == count > 0:
            return
        if number == _MOST:
            raise ValueError("This series has too many occurrences. Use your calendar program.")
        yield found


def offsets(rule: vRecur, start: datetime, count: int) -> list[timedelta]:
    """How long after the start the first dates of the rule come, if it had no end.

    dateutil looks for a next date until the year 9999. The calendar repeats every 400 years, so
    the search starts in the last cycle that leaves room.
    """
    late = start.replace(year=start.year + (9900 - start.year) // 400 * 400, tzinfo=None)
    try:
        return [each - late for each in islice(_endless(rule, late), count)]
    except (ValueError, IndexError):  # dateutil's answer to a weekday that no month or year has
        return []


def begins_on(text: str, start: datetime) -> bool:
    """Programs disagree about a series whose start is not one of its rule's dates."""
    return offsets(vRecur.from_ical(text), start, 1) == [timedelta()]


def first_from(text: str, start: datetime) -> datetime | None:
    """The first date from `start` on which a series with this rule can begin."""
    found = offsets(vRecur({**vRecur.from_ical(text), "INTERVAL": [1]}), start, 1)
    return start + found[0] if found else None


def first_before(rule: vRecur, through: datetime, earliest: datetime) -> datetime:
    """Where a series begins that is to have the date `through`, and none before `earliest`."""
    frequency, spelt = rule["FREQ"][0], vRecur(rule)
    # What a rule leaves unsaid it takes from its start, so that must be said before going back.
    if not rule.keys() & {"BYDAY", "BYMONTHDAY"}:
        if frequency == "WEEKLY":
            spelt["BYDAY"] = [DAYS[through.weekday()]]
        elif frequency != "DAILY":
            spelt["BYMONTHDAY"] = [through.day]
        if frequency == "YEARLY":
            spelt.setdefault("BYMONTH", [through.month])
    period, steps = _PERIODS[frequency] * rule.get("INTERVAL", [1])[0], 0
    while through - period * steps > earliest:
        steps += 1
    return next(each for each in _endless(spelt, through - period * steps) if each >= earliest)


def _endless(rule: vRecur, start: datetime) -> Iterator[datetime]:
    ends = ("UNTIL", "COUNT", "X-")
    endless = vRecur({part: each for part, each in rule.items() if not part.startswith(ends)})
    return iter(rrulestr(text_of(endless), dtstart=start))
