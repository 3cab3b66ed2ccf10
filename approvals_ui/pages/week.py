"""Where each entry stands in the grid of a week. Places are counted in steps from its top."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from math import ceil

from approvals_ui.pages.blocks import Block, block_of, fitted, hour_of, side_by_side
from approvals_ui.pages.entries import Entry, on_day
from assistant.owner import Owner

# The steps in an hour. An hour outside the working day in which nothing begins is short.
HOUR, SHORT_HOUR = 12, 3
LEAST = 3  # a line of text
MOST_ABREAST = 3  # blocks whose titles can still be read


@dataclass(frozen=True)
class Day:
    date: date
    whole: Sequence[Entry]  # that take all of it
    blocks: Sequence[Block[Entry]]
    working: tuple[int, int] | None  # where the working hours begin and end
    now: int | None
    clocks: str  # how they change on this day, if they do

    @property
    def crowded(self) -> bool:
        return any(block.columns > MOST_ABREAST for block in self.blocks)

    @property
    def width(self) -> str:
        if any(block.columns > 1 for block in self.blocks):
            return "wide"
        return "usual" if self.working or self.blocks else "narrow"


@dataclass(frozen=True)
class Week:
    days: Sequence[Day]
    hours: Sequence[tuple[int, int]]  # each with its place
    height: int


def lay_out(entries: Sequence[Entry], dates: Sequence[date], owner: Owner, now: datetime) -> Week:
    whole, timed = {}, {}
    for day in dates:
        whole[day], others = on_day(entries, day)
        timed[day] = [block_of(entry, entry.event, day) for entry in others]
    work = [it.hour + it.minute / 60 for it in (owner.hours.start, owner.hours.end)]
    present = hour_of(now, now.date()) if now.date() in dates else None
    steps = _steps([block for day in dates for block in timed[day]], work, present)
    height = sum(steps)

    def place(hour: float) -> int:
        return sum(steps[: int(hour)]) + round(steps[min(int(hour), 23)] * (hour % 1))

    def placed(block: Block[Entry]) -> Block[Entry]:
        return fitted(
            replace(block, start=place(block.start), end=place(block.end)), 0, height, LEAST
        )

    days = [
        Day(
            day,
            whole[day],
            side_by_side(map(placed, timed[day])),
            (place(work[0]), place(work[1])) if day.weekday() in owner.hours.weekdays else None,
            place(present) if present is not None and day == now.date() else None,
            clock_change(day, owner.zone),
        )
        for day in dates
    ]
    return Week(days, [(hour, place(hour)) for hour in range(24) if steps[hour]], height)


def _steps(blocks: Sequence[Block[Entry]], work: Sequence[float], now: float | None) -> list[int]:
    """For each hour of the day. Those before and after all that is drawn have none."""
    full = set(range(int(work[0]), ceil(work[1])))
    drawn = set() if now is None else {int(now)}
    for block in blocks:
        hours = range(int(block.start), max(ceil(block.end), int(block.start) + 1))
        drawn.update(hours)
        # A title needs room. The night through which an event runs does not.
        full.update(hours[:1] if block.start > 0 or len(hours) == 1 else ())
    shown = range(min(full | drawn), max(full | drawn) + 1)
    return [HOUR if hour in full else SHORT_HOUR if hour in shown else 0 for hour in range(24)]


def clock_change(day: date, zone: tzinfo) -> str:
    """Such as "Clocks go forward from 02:00 to 03:00". Empty on other days."""
    quarter = timedelta(minutes=15)
    start, end = (datetime.combine(it, time(), zone) for it in (day, day + timedelta(days=1)))
    moment = start.astimezone(UTC) - quarter
    before = moment.astimezone(zone)
    while (moment := moment + quarter) < end:
        if (after := moment.astimezone(zone)).utcoffset() != before.utcoffset():
            old, new = before.replace(tzinfo=None) + quarter, after.replace(tzinfo=None)
            return f"Clocks go {'forward' if new > old else 'back'} from {old:%H:%M} to {new:%H:%M}"
        before = after
    return ""
