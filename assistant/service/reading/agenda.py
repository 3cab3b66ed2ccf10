"""Reading the calendar by whole days."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from assistant.accounts.calendars import CalendarInfo, Event, Listing, Span
from assistant.accounts.contacts.names import fold
from assistant.actions.calendar.cards import describe_when
from assistant.errors import Invalid
from assistant.owner import Owner
from assistant.service import Service

DEFAULT_DAYS = 7
MAX_DAYS = 366

Words = Mapping[str, Collection[str]]  # each with the addresses of those whom it names


def period(service: Service, start: date | None, end: date | None) -> tuple[date, date]:
    """Fill in and check a range of days. The end is exclusive, but a range is never empty."""
    start = start or service.now().date()
    if not 1900 <= start.year <= 2200:
        raise Invalid({"start": "Give a date between the years 1900 and 2200."})
    end = end or start + timedelta(days=DEFAULT_DAYS)
    if end < start:
        raise Invalid({"end": f"It is before the start. Give {start} or a later date."})
    if (end - start).days > MAX_DAYS:
        raise Invalid({"end": f"Give a date that is at most {MAX_DAYS} days after the start."})
    return start, max(end, start + timedelta(days=1))


def events(service: Service, start: date, end: date) -> Listing:
    return service.accounts.calendar.between(*midnights(service, start, end))


def midnights(service: Service, start: date, end: date) -> Span:
    zone = service.accounts.owner.zone
    return datetime.combine(start, time(), zone), datetime.combine(end, time(), zone)


def with_calendars(service: Service, start: date, end: date) -> tuple[Listing, list[CalendarInfo]]:
    with service.accounts.calendar.one_look(fresh=False):
        return events(service, start, end), service.accounts.calendar.calendars()


def split(query: str) -> list[str]:
    return [word for typed in query.split() if (word := typed.strip('"“”,<>'))]


def with_addresses(service: Service, words: Iterable[str]) -> Words:
    return {word: service.accounts.directory.addresses_of(word) for word in words}


def matching(listing: Listing, words: Words) -> Listing:
    """The events that hold every word, whatever the case and accents."""
    found = (event for event in listing.events if all(_holds(event, *it) for it in words.items()))
    return replace(listing, events=tuple(found))


def _holds(event: Event, word: str, addresses: Collection[str]) -> bool:
    people = [event.organizer, *event.attendees]
    text = fold(" ".join([event.title, event.location, event.description, event.names, *people]))
    if not addresses:
        return fold(word) in text
    # A name must stand whole, or Ann would be found in "Planning".
    named = re.search(rf"(?<![a-z]){re.escape(fold(word))}(?![a-z])", text)
    return bool(named) or any(person.lower() in addresses for person in people)


def by_day(listing: Listing, start: date, end: date) -> Iterator[tuple[date, list[Event]]]:
    """The days that have events. One that runs over midnight appears on each of its days."""
    for offset in range((end - start).days):
        day = start + timedelta(days=offset)
        if found := [event for event in listing.events if is_on(event, day)]:
            yield day, found


def is_on(event: Event, day: date) -> bool:
    return event.start.date() <= day <= last_day(event)


def last_day(event: Event) -> date:
    return max(event.start, event.end - timedelta(microseconds=1)).date()


def hours(event: Event, day: date) -> str:
    """The part of `day` that the event takes. Where the clocks change, each time names its zone."""
    if event.all_day:
        return "All day"
    edges = (event.start, event.end)
    offsets = {it.replace(fold=fold).utcoffset() for it in edges for fold in (0, 1)}
    shape = "%H:%M %Z" if len(offsets) > 1 else "%H:%M"
    start = f"{event.start:{shape}}" if event.start.date() == day else "00:00"
    end = f"{event.end:{shape}}" if event.end.date() == day else "24:00"
    return f"{start}–{end}"


def when(event: Event) -> str:
    start, end = event.start, event.end
    return describe_when(start.date(), end.date()) if event.all_day else describe_when(start, end)


def is_same(event: Event, stored: Event | None) -> bool:
    """The id of a series is not that of its occurrences."""
    return stored is not None and (
        event.id == stored.id or (event.title, event.start) == (stored.title, stored.start)
    )


def others(event: Event, owner: Owner) -> list[str]:
    """The addresses of its organizer and its guests, without the owner's."""
    people = dict.fromkeys(each.lower() for each in (event.organizer, *event.attendees))
    return [each for each in people if "@" in each and not owner.has_address(each)]


def is_unanswered(event: Event, owner: Owner) -> bool:
    """Some programs list the organizer among the guests, with no answer."""
    from_another = event.organizer and not owner.has_address(event.organizer)
    return event.answer == "needs-action" and bool(from_another)
