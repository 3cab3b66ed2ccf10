"""Whom a calendar server mails by itself, and what it reports of that (RFC 6638)."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Literal

from icalendar import Component, vCalAddress

from assistant.accounts.calendars.changes import Author, Change, Restore, Update
from assistant.accounts.calendars.editing.itip import Message
from assistant.accounts.calendars.editing.series import (
    Series,
    address_of,
    clone,
    parties_of,
    select,
)
from assistant.accounts.calendars.ical import parser
from assistant.accounts.calendars.ical.entries import each, first

Mailer = Literal["countersign", "server", "nobody"]

_STATUS = "SCHEDULE-STATUS"


def server_invites(entry: Component, author: Author) -> bool:
    """For one of the owner's own entries. If it has no organizer yet, that will be the author."""
    organizer = first(entry, "ORGANIZER")
    return (address_of(organizer) if organizer else author.address.lower()) in author.scheduled


def recipients(message: Message) -> tuple[tuple[str, Mailer], ...]:
    """Each address, with the one that mails it."""
    by_server = _server_acts(message)
    return tuple((address_of(party), _mailer(party, by_server)) for party in message.to)


def left_to_server(messages: Sequence[Message]) -> set[str]:
    return {to for message in messages for to, by in recipients(message) if by == "server"}


def bystanders(change: Change, version: str) -> set[str]:
    """The guests for whom only the list of guests changes. Not every server mails them that."""
    if isinstance(change, Update):
        before, wanted = select(version, change.target, change.author).details, change.details
    elif isinstance(change, Restore) and version:
        parts = (select(it, change.target, change.author) for it in (version, change.earlier))
        before, wanted = (it.series.details(it.entries[0]) for it in parts)
        if before.attendees == wanted.attendees:  # an occurrence comes back
            return set()
    else:
        return set()
    same = wanted.same_for_guests(replace(before, attendees=wanted.attendees))
    return set(before.attendees) & set(wanted.attendees) if same else set()


def without_old_reports(
    series: Series, messages: Sequence[Message], keeping: Set[str] = frozenset()
) -> Series:
    """A server that mails nobody leaves its last report, which would pass for one of this write."""
    asked = left_to_server(messages) - keeping

    def reported(entry: Component) -> list[vCalAddress]:
        return [it for it in parties_of(entry) if _STATUS in it.params and address_of(it) in asked]

    entries = [clone(entry) if reported(entry) else entry for entry in series.entries]
    for party in (party for entry in entries for party in reported(entry)):
        del party.params[_STATUS]
    return replace(series, entries=entries)


def reports_in(content: bytes) -> dict[str, str]:
    """Everyone in an object, with the code of the server's last report on them, or ""."""
    reports: dict[str, str] = {}
    for entry in (entry for calendar in parser.parse(content) for entry in calendar.events):
        for party in parties_of(entry):
            # There may be several codes, and Xandikos adds words to one.
            status = str(next(iter(each(party.params.get(_STATUS))), ""))
            code = status.replace(",", ";").partition(";")[0].strip()
            reports[address_of(party)] = reports.get(address_of(party)) or code
    return reports


def _server_acts(message: Message) -> bool:
    """It does only in the name of an address that it knows the account by."""
    series = message.series
    if series.organizer is None:
        return False
    if series.is_own:
        # Turning down a guest's proposal changes nothing in the event, so the server never knows.
        senders = [series.organizer] if message.method in ("REQUEST", "CANCEL") else []
    else:
        senders = [party for entry in message.entries for party in series.owner_in(entry)]
    return any(address_of(sender) in series.author.scheduled for sender in senders)


def _mailer(party: vCalAddress, by_server: bool) -> Mailer:
    agent = str(party.params.get("SCHEDULE-AGENT", "SERVER")).upper()
    if agent not in ("SERVER", "CLIENT"):
        return "nobody"
    return "server" if by_server and agent == "SERVER" else "countersign"
