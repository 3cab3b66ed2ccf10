"""An imported event whose UID the account has already."""

from datetime import date

from assistant.accounts.calendars import ical
from assistant.accounts.calendars.blocks import Block, name_of, outline
from assistant.accounts.calendars.editing.edits import MARK
from assistant.accounts.calendars.splitting import Piece


def differing(piece: Piece, held: list[Piece]) -> list[Block]:
    """The entries that the account does not have in this form."""
    known = {_gist(entry) for each in held for entry in each.calendar.named("VEVENT")}
    return [entry for entry in piece.calendar.named("VEVENT") if _gist(entry) not in known]


def additions(piece: Piece, held: Piece) -> list[Block]:
    """What can join single occurrences and overrule nothing: their series, or further ones."""
    ours, theirs = held.calendar, piece.calendar
    taken = {_slot(entry, ours) for entry in ours.named("VEVENT")}
    new = [entry for entry in theirs.named("VEVENT") if _slot(entry, theirs) not in taken]
    if None in taken or _setting(ours) != _setting(theirs):
        return []
    # An occurrence may be missing because it was cancelled here.
    edited = any(entry.value(MARK) for entry in ours.named("VEVENT"))
    return [] if edited and all(_slot(entry, theirs) for entry in new) else new


def merged(content: bytes, held: Piece, piece: Piece, entries: list[Block]) -> bytes:
    calendars = outline(content)
    into = calendars[held.position]
    defined = {zone.value("TZID") for zone in into.named("VTIMEZONE")}
    zones = [it for it in piece.calendar.named("VTIMEZONE") if it.value("TZID") not in defined]
    into.children = [*zones, *into.children, *entries]
    return b"".join(calendar.to_ical() for calendar in calendars)


def _gist(entry: Block) -> frozenset[str]:
    """DTSTAMP is the time of the export, which says nothing about the event."""
    return frozenset(line for line in entry.unfolded() if name_of(line) != "DTSTAMP")


def _slot(entry: Block, calendar: Block) -> date | str | None:
    """None for the series itself."""
    value = ical.component(entry, calendar).get("RECURRENCE-ID")
    return None if value is None else getattr(value, "dt", str(value))


def _setting(calendar: Block) -> tuple[str, set[str]]:
    organizers = {entry.value("ORGANIZER").lower() for entry in calendar.named("VEVENT")}
    return calendar.value("X-WR-TIMEZONE"), organizers
