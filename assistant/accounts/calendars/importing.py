"""Taking an .ics file into the local calendar."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.editing.writing import SEAL
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.ical import parser, zones
from assistant.accounts.calendars.ical.blocks import Block, Fault, Piece, name_of, outline, split
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.accounts.calendars.ids import key_of
from assistant.accounts.calendars.store import Stored
from assistant.accounts.connecting import Unreadable
from assistant.accounts.importing import Imported, opened

_NOT_EVENTS = ("CANCEL", "REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")
_REQUIRED = {"VERSION": "2.0", "PRODID": "-//Countersign//EN"}
_DIFFERS = "the calendar has another version and keeps it; remove that first to import this one"
_Copy = tuple[Stored, Piece]


def import_ics(calendar: FolderCalendar, path: Path) -> Iterator[Imported]:
    """One file for each UID. No entry that the account has already is overwritten."""
    file = path.name.encode(errors="replace").decode()
    try:
        with opened(path) as source:
            pieces, faults = split(source.read())
    except Unreadable as error:
        raise Unreadable(f"{file} cannot be imported: {error}. Export it again as .ics.") from None
    for fault in faults:
        yield Imported(added=False, skipped=fault.describe(file))
    held, seen = _held(calendar, pieces), set()
    with calendar.adding() as add:
        for piece in pieces:
            key, series = key_of(piece.uid), Occurrences(piece.calendar, calendar.owner)
            if key in seen:
                held |= _held(calendar, [piece])
            seen.add(key)
            if unfit := _unfit(piece, series):
                yield Imported(added=False, skipped=unfit.describe(file))
            elif key in held:
                yield _join(calendar, piece, series, held[key], file)
            elif add(piece.uid, _alone(piece.calendar).to_ical()):
                yield Imported(added=True, note=_notes(file, *series.faults, series.doubt))
            else:
                fault = Fault("another entry has its UID or its file name", series.title)
                yield Imported(added=False, skipped=fault.describe(file))


def _held(calendar: FolderCalendar, pieces: list[Piece]) -> dict[str, list[_Copy]]:
    """The account's copies of these events, by the key of their UID."""
    held, keys = defaultdict(list), {key_of(piece.uid) for piece in pieces}
    for stored in calendar.objects_with([piece.uid for piece in pieces]):
        for piece in split(stored.content)[0]:
            if (key := key_of(piece.uid)) in keys:
                held[key].append((stored, piece))
    return dict(held)


def _unfit(piece: Piece, series: Occurrences) -> Fault | None:
    method = piece.calendar.value("METHOD").strip().upper()
    if method in _NOT_EVENTS:
        return Fault(f"it is a {method} message about an event, not the event", series.title)
    return None if series.is_readable() else series.faults[0]


def _join(
    calendar: FolderCalendar, piece: Piece, series: Occurrences, copies: list[_Copy], file: str
) -> Imported:
    """Import an event whose UID the account has already."""
    left = _differing(piece, [held for _, held in copies])
    if not left:
        return Imported(added=False)
    [(stored, held), *others] = copies
    # Writing a damaged file could lose some of it.
    new = [] if others or split(stored.content)[1] else _additions(piece, held)
    try:
        if new:
            with calendar.writing() as store:
                store.replace(stored, _merged(stored.content, held, piece, new))
    except Changed:
        new = []
    kept = Fault(_DIFFERS, series.title) if not {*map(id, left)} <= {*map(id, new)} else None
    doubts = (*series.faults, series.doubt) if new else ()
    return Imported(added=bool(new), note=_notes(file, kept, *doubts))


def _notes(file: str, *faults: Fault | None) -> str:
    return ", ".join(fault.describe(file) for fault in faults if fault)


def _alone(calendar: Block) -> Block:
    """A stored object has no METHOD (RFC 4791), which a server would refuse if it is synced."""
    lines = [line for line in calendar.lines if name_of(line) != "METHOD"]
    missing = [f"{name}:{value}" for name, value in _REQUIRED.items() if not calendar.value(name)]
    return replace(calendar, lines=[*missing, *lines])


def _differing(piece: Piece, held: list[Piece]) -> list[Block]:
    """The entries that the account does not have in this form."""
    known = {_gist(entry) for each in held for entry in each.calendar.named("VEVENT")}
    return [entry for entry in piece.calendar.named("VEVENT") if _gist(entry) not in known]


def _additions(piece: Piece, held: Piece) -> list[Block]:
    """What can join single occurrences and overrule nothing: their series, or further ones."""
    ours, theirs = held.calendar, piece.calendar
    taken = {original for original, _ in _by_original(ours)}
    new = [(original, entry) for original, entry in _by_original(theirs) if original not in taken]
    if None in taken or _setting(ours) != _setting(theirs):
        return []
    # An occurrence may be missing because it was cancelled here.
    edited = any(entry.value(SEAL) for entry in ours.named("VEVENT"))
    return [] if edited and all(original for original, _ in new) else [entry for _, entry in new]


def _merged(content: bytes, held: Piece, piece: Piece, entries: list[Block]) -> bytes:
    calendars = outline(content)
    into = calendars[held.position]
    defined = {zone.value("TZID") for zone in into.named("VTIMEZONE")}
    needed = [it for it in piece.calendar.named("VTIMEZONE") if it.value("TZID") not in defined]
    into.children = [*needed, *into.children, *entries]
    return b"".join(calendar.to_ical() for calendar in calendars)


def _gist(entry: Block) -> frozenset[str]:
    """DTSTAMP is the time of the export, which says nothing about the event."""
    return frozenset(line for line in entry.unfolded() if name_of(line) != "DTSTAMP")


def _by_original(calendar: Block) -> Iterator[tuple[date | str | None, Block]]:
    """Each entry with its RECURRENCE-ID, which the master lacks."""
    find_zone = zones.finder(calendar)
    for entry in calendar.named("VEVENT"):
        value = parser.component(entry, find_zone).get("RECURRENCE-ID")
        yield None if value is None else getattr(value, "dt", str(value)), entry


def _setting(calendar: Block) -> tuple[str, set[str]]:
    organizers = {entry.value("ORGANIZER").lower() for entry in calendar.named("VEVENT")}
    return calendar.value("X-WR-TIMEZONE"), organizers
