"""Taking an .ics file into the local calendar."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from assistant.accounts.calendars import Changed, Stored, merging
from assistant.accounts.calendars.blocks import Block, name_of
from assistant.accounts.calendars.checks import Unreadable
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.ids import key_of
from assistant.accounts.calendars.series import Series
from assistant.accounts.calendars.splitting import Fault, Piece, split
from assistant.accounts.importing import Imported
from assistant.errors import Refusal

_NOT_EVENTS = ("CANCEL", "REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")
_REQUIRED = {"VERSION": "2.0", "PRODID": "-//Countersign//EN"}
_DIFFERS = "the calendar has another version and keeps it; remove that first to import this one"
_Copy = tuple[Stored, Piece]


def import_ics(calendar: FolderCalendar, path: Path) -> Iterator[Imported]:
    """One file for each UID. No entry that the account has already is overwritten."""
    file = path.name.encode(errors="replace").decode()
    try:
        pieces, faults = split(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{file} cannot be opened: {error.strerror}. Check its path.") from None
    except Unreadable as error:
        raise Refusal(f"{file} cannot be imported: {error}. Export it again as .ics.") from None
    for fault in faults:
        yield Imported(added=False, skipped=fault.describe(file))
    held, seen = _held(calendar, pieces), set()
    with calendar.adding() as add:
        for piece in pieces:
            key, series = key_of(piece.uid), Series(piece.calendar, calendar.owner)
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


def _unfit(piece: Piece, series: Series) -> Fault | None:
    method = piece.calendar.value("METHOD").strip().upper()
    if method in _NOT_EVENTS:
        return Fault(f"it is a {method} message about an event, not the event", series.title)
    return None if series.is_readable() else series.faults[0]


def _join(
    calendar: FolderCalendar, piece: Piece, series: Series, copies: list[_Copy], file: str
) -> Imported:
    left = merging.differing(piece, [held for _, held in copies])
    if not left:
        return Imported(added=False)
    [(stored, held), *others] = copies
    # Writing a damaged file could lose some of it.
    new = [] if others or split(stored.content)[1] else merging.additions(piece, held)
    try:
        if new:
            calendar.replace(stored, merging.merged(stored.content, held, piece, new))
    except Changed:
        new = []
    kept = Fault(_DIFFERS, series.title) if any(entry not in new for entry in left) else None
    doubts = (*series.faults, series.doubt) if new else ()
    return Imported(added=bool(new), note=_notes(file, kept, *doubts))


def _notes(file: str, *faults: Fault | None) -> str:
    return ", ".join(fault.describe(file) for fault in faults if fault)


def _alone(calendar: Block) -> Block:
    """A stored object has no METHOD (RFC 4791), which a server would refuse if it is synced."""
    lines = [line for line in calendar.lines if name_of(line) != "METHOD"]
    missing = [f"{name}:{value}" for name, value in _REQUIRED.items() if not calendar.value(name)]
    return replace(calendar, lines=[*missing, *lines])
