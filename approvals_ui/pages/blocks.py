"""Events as blocks in a column of hours, for the picture of a day and for the week's grid."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Generic, TypeVar

from assistant.accounts.calendars import Event

T = TypeVar("T")


@dataclass(frozen=True)
class Block(Generic[T]):
    shows: T
    start: float
    end: float
    column: int = 0
    columns: int = 1


def hour_of(moment: datetime, day: date) -> float:
    """By the clock on the wall, and within that day."""
    return max(0, min(24, (moment.date() - day).days * 24 + moment.hour + moment.minute / 60))


def block_of(shows: T, event: Event, day: date) -> Block[T]:
    return Block(shows, hour_of(event.start, day), hour_of(event.end, day))


def fitted(block: Block[T], first: float, last: float, least: float) -> Block[T]:
    """Cut to the part that is drawn, but long enough for a title."""
    start = min(max(block.start, first), last - least)
    return replace(block, start=start, end=min(last, max(block.end, start + least)))


def side_by_side(blocks: Iterable[Block[T]]) -> list[Block[T]]:
    """Blocks that overlap, even by way of another, share the width."""
    groups: list[list[Block[T]]] = []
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
