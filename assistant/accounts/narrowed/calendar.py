"""A calendar in which all that a delegate may not see is only busy time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from assistant.accounts.calendars import (
    Calendar,
    CalendarInfo,
    Event,
    Listing,
    Occurrence,
    Span,
    StoredEvent,
)
from assistant.accounts.calendars.changes import Change
from assistant.accounts.calendars.ids import series_of
from assistant.accounts.calendars.privacy import holds_private
from assistant.accounts.connecting import AccountError
from assistant.accounts.missing import from_each, needing_all, passing_over
from assistant.accounts.narrowed.closed import Closed
from assistant.errors import NotFound

BUSY = "Busy"
_UNREAD = "some of the owner's events"  # the real entry quotes a title, a file or a server


class TakingTime(Protocol):
    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing: ...


def busy_time(start: datetime, end: datetime, account: str, *, all_day: bool = False) -> Event:
    """Its id is made of its time, so it tells nothing and leads nowhere."""
    name = f"busy_{start.timestamp():.0f}_{end.timestamp():.0f}"
    return Event(name, BUSY, start, end, all_day=all_day, private=True, account=account)


def no_event() -> NotFound:
    """The same for every cause, or it would tell a hidden event from one that is not there."""
    return NotFound("There is no such event. List the events to get an id.")


class NoCalendar(Closed):
    """For a grant without the calendar."""

    def one_look(self, *, fresh: bool = True) -> AbstractContextManager[None]:
        return nullcontext()

    def calendars(self) -> list[CalendarInfo]:
        return []

    def names(self) -> list[str]:
        return []

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        return Listing(())

    def unanswered(self, start: datetime, end: datetime) -> Listing:
        return Listing(())

    def find(self, event_id: str) -> Occurrence:
        raise no_event()

    def with_uids(self, uids: Sequence[str], *, fresh: bool = False) -> dict[str, StoredEvent]:
        return {}

    def once_held(self, uids: Sequence[str]) -> dict[str, tuple[int, str]]:
        return {}

    def schedules(self) -> bool:
        return False

    def is_exchange(self) -> bool:
        return False

    def scheduled_for(self) -> list[str]:
        return []

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        return {}


class NarrowedCalendar(Closed):
    def __init__(
        self,
        calendar: Calendar,
        account: str,
        is_foreign: Callable[[Event], bool],
        others: Mapping[str, TakingTime],
    ) -> None:
        """All busy time is said to be in `account`. Of the `others`, nothing else shows."""
        self._calendar, self._account = calendar, account
        self._is_foreign, self._others = is_foreign, others

    def one_look(self, *, fresh: bool = True) -> AbstractContextManager[None]:
        return self._calendar.one_look(fresh=fresh)

    def calendars(self) -> list[CalendarInfo]:
        return self._calendar.calendars()

    def names(self) -> list[str]:
        return self._calendar.names()

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        own = self._calendar.between(start, end, fresh=fresh)
        others = self._elsewhere(start, end, fresh=fresh)
        known = set(map(_meeting, own.events))
        hidden = [
            *filter(self._hides, own.events),
            *(each for each in others.events if _meeting(each) not in known),
        ]
        busy = {
            busy_time(each.start, each.end, self._account, all_day=each.all_day)
            for each in hidden
            if each.busy
        }
        events = [*(each for each in own.events if not self._hides(each)), *busy]
        return _listing(events, whole=not (own.unreadable or others.unreadable))

    def unanswered(self, start: datetime, end: datetime) -> Listing:
        own = self._calendar.unanswered(start, end)
        return _listing((it for it in own.events if not self._hides(it)), whole=not own.unreadable)

    def find(self, event_id: str) -> Occurrence:
        try:
            found = self._calendar.find(event_id)
        except NotFound:
            raise no_event() from None
        if self._hides(found.event):
            raise no_event()
        if holds_private(found.version):  # in another occurrence, or it has no version
            return replace(found, version="", not_editable="Only the owner can change this event.")
        return found

    def with_uids(self, uids: Sequence[str], *, fresh: bool = False) -> dict[str, StoredEvent]:
        found = self._calendar.with_uids(uids, fresh=fresh)
        return {uid: it for uid, it in found.items() if not holds_private(it.version)}

    def delivery_reports(self, uid: str, calendar: str) -> dict[str, str]:
        return self._calendar.delivery_reports(uid, calendar) if self.with_uids([uid]) else {}

    def once_held(self, uids: Sequence[str]) -> dict[str, tuple[int, str]]:
        return self._calendar.once_held(uids)

    def check_change(self, change: Change, version: str) -> None:
        self._calendar.check_change(change, version)

    def schedules(self) -> bool:
        return self._calendar.schedules()

    def is_exchange(self) -> bool:
        return self._calendar.is_exchange()

    def scheduled_for(self) -> list[str]:
        return self._calendar.scheduled_for()

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        return self._calendar.busy_times(people, start, end)

    def _hides(self, event: Event) -> bool:
        return any(each.private or self._is_foreign(each) for each in event.with_copies)

    def _elsewhere(self, start: datetime, end: datetime, *, fresh: bool) -> Listing:
        """The caller must not learn which of them is away, or why."""
        if not self._others:
            return Listing(())
        sources = {f"hidden {name}": each for name, each in self._others.items()}
        found: dict[str, Listing] = {}
        with needing_all(), passing_over(), suppress(AccountError):
            found = from_each("calendar", sources, lambda it: it.between(start, end, fresh=fresh))
        events = (event for each in found.values() for event in each.events)
        whole = len(found) == len(sources) and not any(it.unreadable for it in found.values())
        return _listing(events, whole=whole)


def _meeting(event: Event) -> tuple[str, float, float]:
    return series_of(event.id, in_any_calendar=True), event.start.timestamp(), event.end.timestamp()


def _listing(events: Iterable[Event], *, whole: bool) -> Listing:
    ordered = sorted(events, key=lambda it: (it.start.timestamp(), it.title, it.id))
    return Listing(tuple(ordered), () if whole else (_UNREAD,))
