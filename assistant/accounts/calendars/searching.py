"""Which events some words mean."""

import re
from collections.abc import Collection, Iterable, Mapping

from assistant.accounts.calendars import Event
from assistant.accounts.contacts.names import fold


def matching(events: Iterable[Event], words: Mapping[str, Collection[str]]) -> list[Event]:
    """The events that hold every word. Each word comes with the addresses of those it names."""
    return [event for event in events if all(_holds(event, *each) for each in words.items())]


def _holds(event: Event, word: str, addresses: Collection[str]) -> bool:
    people = [event.organizer, *event.attendees]
    text = fold(" ".join([event.title, event.location, event.description, event.names, *people]))
    if not addresses:
        return fold(word) in text
    # A name must stand whole, or Ann would be found in "Planning".
    named = re.search(rf"(?<![a-z]){re.escape(fold(word))}(?![a-z])", text)
    return bool(named) or any(person.lower() in addresses for person in people)
