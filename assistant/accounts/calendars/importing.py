"""Taking an .ics file into the local calendar."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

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


def import_ics(calendar: FolderCalendar, path: Path) -> Iterator[Imported]:
    """One file for each UID. A UID that the account has already is left as it is there."""
    file = path.name.encode(errors="replace").decode()
    try:
        pieces, faults = split(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{file} cannot be opened: {error.strerror}. Check its path.") from None
    except Unreadable as error:
        raise Refusal(f"{file} cannot be imported: {error}. Export it again as .ics.") from None
    for fault in faults:
        yield Imported(added=False, skipped=fault.describe(file))
    present = calendar.keys()
    with calendar.adding() as add:
        for piece in pieces:
            if key_of(piece.uid) in present:
                yield Imported(added=False)
            else:
                yield _take(piece, Series(piece.calendar, calendar.owner), add, file)


def _take(piece: Piece, series: Series, add: Callable[[str, bytes], bool], file: str) -> Imported:
    method = piece.calendar.value("METHOD").strip().upper()
    if method in _NOT_EVENTS:
        fault = Fault(f"it is a {method} message about an event, not the event", series.title)
    elif not series.is_readable():
        fault = series.faults[0]
    elif not add(piece.uid, _alone(piece.calendar).to_ical()):
        fault = Fault("another entry has its UID or its file name", series.title)
    else:
        notes = [each.describe(file) for each in (*series.faults, series.doubt) if each]
        return Imported(added=True, note=", ".join(notes))
    return Imported(added=False, skipped=fault.describe(file))


def _alone(calendar: Block) -> Block:
    """A stored object has no METHOD (RFC 4791), which a server would refuse if it is synced."""
    lines = [line for line in calendar.lines if name_of(line) != "METHOD"]
    missing = [f"{name}:{value}" for name, value in _REQUIRED.items() if not calendar.value(name)]
    return replace(calendar, lines=[*missing, *lines])
