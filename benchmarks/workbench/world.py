"""A mailbox and a calendar as plain values. Times are in UTC, since WorkBench names no zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

NOW = datetime(2023, 11, 30, tzinfo=UTC)


@dataclass(frozen=True)
class Mail:
    folder: str
    person: str  # its sender, or in Sent its recipient
    subject: str
    body: str
    at: datetime


@dataclass(frozen=True)
class Event:
    title: str
    people: tuple[str, ...]
    start: datetime
    minutes: int
    repeats: bool = False
    notes: str = ""  # its place and its description


@dataclass(frozen=True)
class Letter:
    """A new mail, once for each of its recipients."""

    to: str
    subject: str
    body: str
    event: str = ""  # the id, if it is an invitation or a cancellation


@dataclass(frozen=True)
class World:
    mails: Mapping[str, Mail]
    events: Mapping[str, Event]
    letters: tuple[Letter, ...] = ()
