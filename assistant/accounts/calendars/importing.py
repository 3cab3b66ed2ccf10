"""Taking an .ics file into the local calendar."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from assistant.accounts import text
from assistant.accounts.calendars import Changed, NotEditable
from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.editing import cancellation
from assistant.accounts.calendars.editing.writing import SEAL, spliced
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.ical import parser, zones
from assistant.accounts.calendars.ical.blocks import (
    Block,
    Fault,
    Piece,
    name_of,
    outline,
    split,
    title_of,
)
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.accounts.calendars.ids import key_of
from assistant.accounts.calendars.store import Stored
from assistant.accounts.connecting import Unreadable
from assistant.accounts.importing import LEGACY, Imported, Reading, covers, opened

_NOT_EVENTS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")
_REQUIRED = {"VERSION": "2.0", "PRODID": "-//Countersign//EN"}
_DIFFERS = "the calendar has another version and keeps it; remove that first to import this one"
_Copy = tuple[Stored, Piece]


def import_ics(calendar: FolderCalendar, path: Path, encoding: str = "") -> Iterator[Imported]:
    """One file for each UID. An event that is there is only ever cancelled, or read anew."""
    file = path.name.encode(errors="replace").decode()
    with opened(path) as source:
        content = text.mend_folds(source.read())
    reading = Reading.of(content, encoding, file)
    try:
        pieces, faults = _split(content, reading.encoding)
    except Unreadable as error:
        raise Unreadable(f"{file} cannot be imported: {error}. Export it again as .ics.") from None
    for fault in faults:
        yield Imported(added=False, skipped=fault.describe(file))
    if reading.examples and any(piece.uid.encode() not in content for piece in pieces):
        pieces = _with_earlier_uids(calendar, pieces, content)
    yield from reading.told(_take(calendar, pieces, reading, file))


def _split(content: bytes, encoding: str) -> tuple[list[Piece], list[Fault]]:
    return split(content.decode(encoding, "replace").encode())


def _with_earlier_uids(
    calendar: FolderCalendar, pieces: list[Piece], content: bytes
) -> list[Piece]:
    """A missing UID is made of the event's text, so another reading has given it another."""
    pieces = list(pieces)
    for encoding in LEGACY:
        with suppress(Unreadable):
            others = _split(content, encoding)[0]
            held = _held(calendar, others) if len(others) == len(pieces) else {}
            for place, other in enumerate(others):
                if key_of(other.uid) in held and other.uid != pieces[place].uid:
                    for entry in pieces[place].calendar.named("VEVENT"):
                        entry.put("UID", other.uid)
                    pieces[place] = replace(pieces[place], uid=other.uid)
    return pieces


def _take(
    calendar: FolderCalendar, pieces: list[Piece], reading: Reading, file: str
) -> Iterator[Imported]:
    held, seen, author = _held(calendar, pieces), set(), Author.of(calendar.owner)
    with calendar.adding() as add:
        for piece in pieces:
            key, series = key_of(piece.uid), Occurrences(piece.calendar, calendar.owner)
            if key in seen:
                held |= _held(calendar, [piece])
            seen.add(key)
            if _method(piece) == "CANCEL":
                cancel = partial(cancellation.imported, message=piece.calendar, author=author)
                yield _rewrite(calendar, piece, held.get(key, []), cancel, file)
            elif unfit := _unfit(piece, series):
                yield Imported(added=False, skipped=unfit.describe(file))
            elif key in held and _misread(piece, held[key]):
                yield _correct(calendar, piece, held[key], reading, file)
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


def _method(piece: Piece) -> str:
    return piece.calendar.value("METHOD").strip().upper()


def _unfit(piece: Piece, series: Occurrences) -> Fault | None:
    if (method := _method(piece)) in _NOT_EVENTS:
        return Fault(f"it is a {method} message about an event, not the event", series.title)
    return None if series.is_readable() else series.faults[0]


def _misread(piece: Piece, copies: list[_Copy]) -> bool:
    """Whether the account's one copy is this very event, read in another encoding."""
    ours, theirs = (
        frozenset().union(*map(_gist, each.calendar.named("VEVENT")))
        for each in (copies[0][1], piece)
    )
    return len(copies) == 1 and ours != theirs and covers(ours, theirs) and covers(theirs, ours)


def _correct(
    calendar: FolderCalendar, piece: Piece, copies: list[_Copy], reading: Reading, file: str
) -> Imported:
    entries = piece.calendar.named("VEVENT")
    if reading.guessed:
        return Imported(False, note=Fault(reading.kept(), title_of(entries[0])).describe(file))
    return _rewrite(calendar, piece, copies, lambda _: entries, file)


def _rewrite(
    calendar: FolderCalendar,
    piece: Piece,
    copies: list[_Copy],
    entries: Callable[[Block], list[Block]],
    file: str,
) -> Imported:
    """Give the account's copy of an event the entries that are made of it."""
    title = title_of(piece.calendar.named("VEVENT")[0])
    try:
        match copies:
            case []:
                raise NotEditable("it cancels an event that the calendar does not have")
            case [(stored, held)] if not split(stored.content)[1]:
                new = entries(held.calendar)
            case _:
                raise NotEditable("the calendar's copy is damaged or doubled, so it is left alone")
        if new == held.calendar.named("VEVENT"):
            return Imported(added=False)
        # Times are written with the names of zones, which depend on the encoding too.
        content = spliced(stored.content, held.uid, new, piece.calendar.named("VTIMEZONE")) or b""
        with calendar.writing() as store:
            store.replace(stored, content)
    except NotEditable as error:
        return Imported(added=False, skipped=Fault(str(error), title).describe(file))
    except Changed:
        fault = Fault("the event has just changed; import the file again", title)
        return Imported(added=False, skipped=fault.describe(file))
    return Imported(added=False, updated=True)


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


def _setting(calendar: Block) -> tuple[str, set[str]]:
    organizers = {entry.value("ORGANIZER").lower() for entry in calendar.named("VEVENT")}
    return calendar.value("X-WR-TIMEZONE"), organizers


def _by_original(calendar: Block) -> Iterator[tuple[date | str | None, Block]]:
    """Each entry with its RECURRENCE-ID, which the master lacks."""
    find_zone = zones.finder(calendar)
    for entry in calendar.named("VEVENT"):
        value = parser.component(entry, find_zone).get("RECURRENCE-ID")
        yield None if value is None else getattr(value, "dt", str(value)), entry
