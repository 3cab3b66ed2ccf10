"""What Countersign needs of a calendar."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Protocol

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Event:
    """One occurrence, in the owner's zone. An all-day event runs from midnight to midnight."""

    id: str  # it stays the same when the event is changed or moved
    title: str
    start: datetime
    end: datetime
    location: str = ""
    attendees: tuple[str, ...] = ()
    all_day: bool = False
    busy: bool = True  # false if it is transparent, or the owner has declined it
    description: str = ""
    organizer: str = ""
    recurring: bool = False
    answer: str = ""  # the owner's PARTSTAT in lower case, if they are an attendee
    calendar: str = ""
    names: str = ""  # of the organizer and the attendees, where the event gives them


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


@dataclass(frozen=True)
class Stored:
    """A calendar object, byte for byte as the account holds it."""

    calendar: str
    name: str  # where it is within the account
    version: str  # it changes whenever the content does
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Occurrence:
    """An event, and where it is kept. A file in a folder may hold other events as well."""

    event: Event
    stored: Stored
    uid: str
    recurrence_id: date | None  # which one of a series: its original start, a date or a datetime


class Changed(Exception):
    """The object is no longer at the version that was named, so nothing was written."""


class Calendar(Protocol):
    """All of the owner's calendars. A missing event or calendar raises NotFound."""

    def one_look(self) -> AbstractContextManager[None]:
        """The reads within it share one listing of the calendars. Write nothing within it."""

    def names(self) -> list[str]:
        """The calendars that can be written to, the default one first."""

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        """The occurrences that overlap the period, earliest first.

        With `fresh`, every object's version is checked against the account first.
        """

    def find(self, event_id: str) -> Occurrence:
        """As the account holds it now, never from a cache."""

    def holds(self, calendar: str, uid: str) -> bool:
        """Whether that calendar has anything with this UID now."""

    def create(self, calendar: str, uid: str, content: bytes) -> bool:
        """Add an object under a name made of `uid`. Returns False if it is there already."""

    def replace(self, stored: Stored, content: bytes) -> None:
        """Write the whole object, or raise Changed."""

    def delete(self, stored: Stored) -> None:
        """Remove the whole object, or raise Changed."""

    def schedules(self) -> bool:
        """Whether the server mails invitations, updates and answers by itself (RFC 6638)."""

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        """By address, for those of the people about whom the server has an answer."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""
