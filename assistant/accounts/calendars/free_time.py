"""The gaps between events."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from assistant.accounts.calendars import Event


def gaps(
    events: Iterable[Event], start: datetime, end: datetime, length: timedelta
) -> Iterator[tuple[datetime, datetime]]:
    """The stretches of the period that no busy event touches and that are long enough."""
    # In UTC, because times in one zone subtract by the wall clock, even across a clock change.
    cursor, close = start.astimezone(UTC), end.astimezone(UTC)
    busy = sorted((e.start.astimezone(UTC), e.end.astimezone(UTC)) for e in events if e.busy)
    for taken, freed in [*busy, (close, close)]:
        until = min(taken, close)
        if until - cursor >= length:
            yield cursor.astimezone(start.tzinfo), until.astimezone(start.tzinfo)
        cursor = max(cursor, freed)
