"""What Countersign needs of a calendar."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from assistant.accounts.calendars.changes import Change, Target
from assistant.accounts.connecting import Start, Unreachable
from assistant.accounts.naming import MAIN
from assistant.errors import Refusal

Span = tuple[datetime, datetime]
Reply = Literal["accepted", "declined", "tentative", "none"]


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
    busy: bool = True  # false if it or its calendar is transparent, or the owner has declined it
    description: str = ""
    organizer: str = ""
    recurring: bool = False
    answer: str = ""  # the owner's PARTSTAT in lower case, if they are an attendee
    calendar: str = ""
    names: str = ""  # of the organizer and the attendees, where the event gives them
    answers: Mapping[str, Reply] = field(default_factory=dict, hash=False)  # by attendee
    link: str = ""  # of its video call, in http or https
    reminders: tuple[int, ...] = ()  # minutes before the start
    zone: str = ""  # the IANA zone in which it lives, if that is not the owner's
    tentative: bool = False  # by the organizer's word, as against the owner's answer
    hold: str = ""  # the id of the offer for which it keeps its time free
    private: bool = False  # by its own class or that of its series
    account: str = MAIN
    copies: "tuple[Event, ...]" = ()  # the same meeting at the same time, in other accounts

    @property
    def with_copies(self) -> "tuple[Event, ...]":
        return (self, *self.copies)

    def as_in(self, calendar: str) -> "Event | None":
        """Itself, or the copy that this calendar has."""
        return next((each for each in self.with_copies if each.calendar == calendar), None)


@dataclass(frozen=True)
class CalendarInfo:
    name: str
    colour: str  # as #rrggbb, or empty
    writable: bool
    busy: bool  # whether its events take the owner's time
    account: str = MAIN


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
class Occurrence:
    """An event, with what a change to it has to name."""

    event: Event
    target: Target
    # A snapshot of the whole series, which only `drafts` and the account look into.
    version: str = field(repr=False)
    not_editable: str = ""  # why there is no version, and what to do instead


@dataclass(frozen=True)
class StoredEvent:
    """All that a calendar has under one UID, even if it is cancelled."""

    calendar: str
    version: str = field(repr=False)
    not_editable: str = ""  # as in Occurrence
    uid: str = ""  # its own, if it was found by another one that its guests know it by


class Changed(Exception):
    """The event is no longer at the version that was named, so nothing was written."""


class HalfMade(Unreachable):
    """A change that takes several writes was cut off between them. Applying it again ends it."""


class NotEditable(Refusal):
    """The change cannot be made without harm to the event. The message says what to do instead."""

    code = "not_editable"


class Calendar(Protocol):
    """All of the owner's calendars. A missing event or calendar raises NotFound."""

    def one_look(self, *, fresh: bool = True) -> AbstractContextManager[None]:
        """The reads within it share one listing of the calendars. Write nothing within it.

        For reads that are not `fresh`, a cheaper listing does.
        """

    def calendars(self) -> list[CalendarInfo]:
        """All of them, the default one first."""

    def names(self) -> list[str]:
        """The calendars that can be written to, the default one first."""

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        """The occurrences that overlap the period, earliest first.

        With `fresh`, every object's version is checked against the account first.
        """

    def unanswered(self, start: datetime, end: datetime) -> Listing:
        """Those of `between` to which the owner is invited, and has given no answer."""

    def find(self, event_id: str) -> Occurrence:
        """As the account holds it now, never from a cache."""

    def with_uids(self, uids: Sequence[str], *, fresh: bool = False) -> dict[str, StoredEvent]:
        """By UID, in the calendars that can be written to. Of two copies, the default calendar's.

        Only with `fresh` is each read from the account, and a calendar that fails an error.
        """

    def once_held(self, uids: Sequence[str]) -> dict[str, tuple[int, str]]:
        """By UID, the SEQUENCE and DTSTAMP that a meeting had when it was last seen here."""

    def apply(self, change: Change, key: str, version: str, start: Start) -> None:
        """Make the change in one write, unless the event has left `version`: that raises Changed.

        A new event has no version, and its UID is `key` or the target's. Repeating a change is
        harmless. After `start`, only Changed and Declined mean that this call had no effect.
        """

    def check_change(self, change: Change, version: str) -> None:
        """Raise what `apply` would, as over a repeat rule that the account cannot hold."""

    def applied(self, change: Change, key: str, version: str) -> bool:
        """Whether the account shows the effect of `apply` now. A write may still be on its way.

        Raises HalfMade if it shows only a part.
        """

    def schedules(self) -> bool:
        """Whether the server mails invitations, updates and answers by itself (RFC 6638)."""

    def scheduled_for(self) -> list[str]:
        """The addresses in whose name the server mails, in lower case. It does for no others."""

    def is_exchange(self) -> bool:
        """Exchange mails whatever the owner's address is, and reports no delivery."""

    def delivery_reports(self, uid: str, calendar: str) -> dict[str, str]:
        """Everyone in the event now, with their SCHEDULE-STATUS code, or "" if they have none."""

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        """By address, for those of the people about whom the server has an answer."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""
