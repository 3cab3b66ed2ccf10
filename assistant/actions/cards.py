"""What a card shows, on the page, in the terminal and through the API."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from assistant.accounts.calendars import Event
from assistant.actions.fields import FormField

Layout = Literal["mail", "event", "call", "other"]


@dataclass(frozen=True)
class Fact:
    label: str
    text: str
    was: str = ""  # what the text replaces
    message_id: str = ""  # the mail that the text stands for
    # A file is shown apart from the other facts. An echo names people who stand above already.
    style: Literal["plain", "file", "echo"] = "plain"


@dataclass(frozen=True)
class Slot:
    """The time that an action takes in the calendar, and the time that it frees."""

    day: date
    taken: Event | None
    vacated: Event | None
    stored: Event | None = None  # the event as the calendar holds it


@dataclass(frozen=True)
class Preview:
    title: str = ""
    facts: tuple[Fact, ...] = ()
    text: str = ""
    quoted: str = ""  # other people's words that go along with it
    original: str = ""  # the id of the mail that it answers or passes on
    slot: Slot | None = None
    until: datetime | None = None  # when it goes out of date, if it ever does


@dataclass(frozen=True)
class Card:
    headline: str
    preview: Preview
    people: tuple[str, ...]
    lists: tuple[FormField, ...] = ()  # files and ticks, which can be changed on the card itself
