"""The gaps between events."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from assistant.accounts.calendars import Event, Span


def gaps(
    events: Iterable[Event],
    start: datetime,
    end: datetime,
    length: timedelta,
    buffer: timedelta = timedelta(),
    also_busy: Iterable[Span] = (),
) -> Iterator[Span]:
    """The stretches of the period that no busy event touches and that are long enough."""
    # In UTC, because times in one zone subtract by the wall clock, even across a clock change.
    free_from, close = start.astimezone(UTC), end.astimezone(UTC)
    busy = [
        (event.start.astimezone(UTC) - buffer, event.end.astimezone(UTC) + buffer)
        for event in events
        if event.busy
    ]
    busy += [(taken.astimezone(UTC), freed.astimezone(UTC)) for taken, freed in also_busy]
    for taken, freed in [*sorted(busy), (close, close)]:
        until = min(taken, close)
        if until - free_from >= length:
            yield free_from.astimezone(start.tzinfo), until.astimezone(start.tzinfo)
        free_from = max(free_from, freed)
