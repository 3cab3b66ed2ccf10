"""Laying out a proposed event among the others of its day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from math import ceil
from typing import Literal

from assistant.accounts.calendars import Event
from assistant.actions.cards import Slot
from assistant.actions.fields import printable_line

FEWEST_HOURS = 8
SHORTEST_HOURS = 0.5  # a block needs room for its title

Role = Literal["proposed", "vacated", "clash", "other"]


@dataclass(frozen=True)
class Block:
    title: str
    role: Role
    start: float  # in hours by the clock on the wall
    end: float
    column: int = 0
    columns: int = 1


@dataclass(frozen=True)
class Day:
    first: int
    last: int
    blocks: Sequence[Block]
    left_out: int


def lay_out(slot: Slot, events: Sequence[Event]) -> Day:
    changes: list[tuple[Event | None, Role]] = [(slot.taken, "proposed"), (slot.vacated, "vacated")]
    own = [_block(event, role, slot.day) for event, role in changes if event]
    own = own[:1] + [block for block in own[1:] if block.start < block.end]
    others = [event for event in events if not _is_same(event, slot.stored)]
    # A birthday would take a whole column, though it is in nobody's way.
    drawn = [_block(e, _role(e, slot.taken), slot.day) for e in others if e.busy or not e.all_day]

    start, end = min(block.start for block in own), max(block.end for block in own)
    hours = min(24, max(FEWEST_HOURS, ceil(end) - int(start) + 2))
    first = max(0, min(24 - hours, round((start + end - hours) / 2)))
    last = first + hours
    seen = [block for block in drawn if block.start < last and block.end > first]
    least = SHORTEST_HOURS * hours / FEWEST_HOURS
    fitted = []
    for block in (*own, *seen):
        top = min(max(block.start, first), last - least)
        fitted.append(replace(block, start=top, end=min(last, max(block.end, top + least))))
    return Day(first, last, _side_by_side(fitted), len(others) - len(seen))


def _is_same(event: Event, stored: Event | None) -> bool:
    """The id of a series is not that of its occurrences."""
    return stored is not None and (
        event.id == stored.id or (event.title, event.start) == (stored.title, stored.start)
    )


def _role(event: Event, taken: Event | None) -> Role:
    clashes = taken and event.busy and event.start < taken.end and taken.start < event.end
    return "clash" if clashes else "other"


def _block(event: Event, role: Role, day: date) -> Block:
    def hour(moment: datetime) -> float:
        return max(0, min(24, (moment.date() - day).days * 24 + moment.hour + moment.minute / 60))

    title = printable_line(event.title, 80) or "(no title)"
    return Block(title, role, hour(event.start), hour(event.end))


def _side_by_side(blocks: Sequence[Block]) -> list[Block]:
    """Blocks that overlap, even by way of another, share the width."""
    groups: list[list[Block]] = []
    for block in sorted(blocks, key=lambda block: block.start):
        if not groups or all(other.end <= block.start for other in groups[-1]):
            groups.append([])
        used = {other.column for other in groups[-1] if other.end > block.start}
        groups[-1].append(replace(block, column=min(set(range(len(used) + 1)) - used)))
    return [
        replace(block, columns=max(other.column for other in group) + 1)
        for group in groups
        for block in group
    ]
