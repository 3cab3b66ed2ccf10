"""What an event's version holds, and what a change would do to it, without asking the account.

Cards and letters are made of these. They hold plain values only, so threads can share them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from icalendar import vCalAddress

from assistant.accounts.calendars import Span
from assistant.accounts.calendars.changes import Author, Change, Details, Target
from assistant.accounts.calendars.editing import itip, writing
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.editing.series import address_of, select
from assistant.owner import Owner

Mailer = Literal["countersign", "server", "nobody"]


@dataclass(frozen=True)
class Snapshot:
    """The target of a change, as it stood at one version."""

    details: Details
    scope: Literal["event", "occurrence", "series"]  # an event does not repeat
    organizer: str | None
    is_own: bool  # the owner is its organizer, or it has none
    answers: frozenset[str]  # the owner's PARTSTAT in each entry; empty if they are not invited
    has_exceptions: bool

    @staticmethod
    def of(version: str, target: Target, author: Author) -> "Snapshot":
        """Raises NotEditable if the version cannot be read whole."""
        selection = select(version, target, author)
        series = selection.series
        invited = (party for entry in selection.entries for party in series.owner_in(entry))
        return Snapshot(
            selection.details,
            "occurrence" if selection.one else "series" if selection.named else "event",
            address_of(series.organizer) if series.organizer else None,
            series.is_own,
            frozenset(str(it.params.get("PARTSTAT", "NEEDS-ACTION")).upper() for it in invited),
            bool(series.exceptions),
        )


@dataclass(frozen=True)
class Message:
    """An invitation, a cancellation or an answer."""

    method: itip.Method
    to: tuple[tuple[str, Mailer], ...]  # the addresses are the event's, and so may be anything
    details: Details
    one_occurrence: bool
    # The occurrences that it gives with a text of their own, by their original start.
    exceptions: Mapping[str, Details]
    has_attachments: bool
    answers_for: str  # the owner's address that was invited; empty unless it is an answer


@dataclass(frozen=True)
class Draft:
    """A change that is worked out and not yet made."""

    change: Change
    version: str = field(repr=False)
    rule: str  # by which the series repeats afterwards
    messages: tuple[Message, ...]

    @staticmethod
    def of(change: Change, version: str) -> "Draft":
        """Raises NotEditable if the change could harm the event."""
        edit = edit_for(change, "", version)
        rule = edit.after.details(edit.after.entries[0]).rule if edit.after.entries else ""
        return Draft(change, version, rule, tuple(map(_described, edit.messages)))

    def occurrences(self, owner: Owner, start: datetime, end: datetime) -> Iterator[Span]:
        """The times that the series takes afterwards. An event that does not repeat has none."""
        after = edit_for(self.change, "", self.version).after
        if after.repeats:
            for found in writing.read_back(writing.as_lines(after), owner, start, end):
                yield found.event.start, found.event.end

    def itip(self, place: int, key: str, now: datetime) -> bytes:
        """The calendar part of `messages[place]`, for the change as it was applied under `key`."""
        return edit_for(self.change, key, self.version).messages[place].content(now)


def _described(message: itip.Message) -> Message:
    series, entries = message.series, message.entries
    # A server passes over an event that has no organizer.
    by_server = series.author.by_server and series.organizer is not None
    whole = entries if message.method == "REQUEST" else ()  # the others only name an entry
    exceptions = (entry for entry in whole if "RECURRENCE-ID" in entry)
    invited = series.owner_in(entries[0]) if message.method == "REPLY" else []
    return Message(
        message.method,
        tuple((address_of(party), _mailer(party, by_server)) for party in message.to),
        series.details(entries[0]),
        "RECURRENCE-ID" in entries[0],
        {series.original_start(entry).isoformat(): series.details(entry) for entry in exceptions},
        any("ATTACH" in entry for entry in whole),
        next(map(address_of, invited), ""),
    )


def _mailer(party: vCalAddress, by_server: bool) -> Mailer:
    """By SCHEDULE-AGENT (RFC 6638)."""
    agent = str(party.params.get("SCHEDULE-AGENT", "SERVER")).upper()
    if agent not in ("SERVER", "CLIENT"):
        return "nobody"
    return "server" if by_server and agent == "SERVER" else "countersign"
