"""What Countersign needs of a calendar."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class Event:
    """One occurrence, in the owner's zone. An all-day event runs from midnight to midnight."""

    id: str
    title: str
    start: datetime
    end: datetime
    location: str = ""
    attendees: tuple[str, ...] = ()
    all_day: bool = False
    busy: bool = True


@dataclass(frozen=True)
class Listing:
    events: tuple[Event, ...]
    # Each entry that could not be read, with the cause. Whoever shows the events must show these.
    unreadable: tuple[str, ...] = ()

    @property
    def caveat(self) -> str | None:
        if not self.unreadable:
            return None
        names = ", ".join(self.unreadable[:5]) + (" and more" if len(self.unreadable) > 5 else "")
        return (
            "Part of the calendar could not be read, so events may be missing or at the wrong "
            f"time: {names}. Repair or remove them."
        )


class Calendar(Protocol):
    def between(self, start: datetime, end: datetime) -> Listing:
        """The occurrences that overlap the period, earliest first, never from a cache."""

    def create(self, event: Event, organizer: str, now: datetime) -> None:
        """Add the event, unless one with its id is there already."""
