"""The outline of an iCalendar file. Its lines stay as written, so a bad one harms no other."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from icalendar.parser import Contentline, Contentlines, unescape_backslash

from assistant.accounts.connecting import Unreadable
from assistant.accounts.text import mend_folds, to_text

_BOUNDARY = re.compile(r"(BEGIN|END)\s*:\s*([\w-]+)\s*", re.IGNORECASE)
_NAME = re.compile(r"[\w-]*")
_BEFORE_VALUE = re.compile(r'^(?:[^":]|"[^"]*")*:')
_OUTERMOST = ("VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY", "VTIMEZONE")
_DEEPEST = 20
_TITLE_WIDTH = 60


@dataclass
class Block:
    """What lies between a BEGIN and its END."""

    name: str
    lines: list[str] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)
    whole: bool = False  # whether it has its END

    def named(self, name: str) -> list["Block"]:
        return [child for child in self.children if child.name == name]

    def value(self, name: str) -> str:
        line = next((line for line in self.lines if name_of(line) == name), "")
        return str(unescape_backslash(_BEFORE_VALUE.sub("", line)))

    def put(self, name: str, value: str) -> None:
        """Give the property this one value, which must need no escaping."""
        if self.value(name) != value:
            others = [line for line in self.lines if name_of(line) != name]
            self.lines = [*others, f"{name}:{value}"]

    def unfolded(self) -> Iterator[str]:
        yield f"BEGIN:{self.name}"
        yield from self.lines
        for child in self.children:
            yield from child.unfolded()
        yield f"END:{self.name}"

    def to_ical(self) -> bytes:
        return bytes(Contentlines(map(Contentline, self.unfolded())).to_ical())  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Fault:
    """What is wrong with an event, or with the whole file. Only `cause` is fit for a log."""

    cause: str
    event: str = ""

    def describe(self, file: str) -> str:
        return (f"“{self.event}” in {file}" if self.event else file) + f" ({self.cause})"


@dataclass(frozen=True)
class Piece:
    """An event, or a series with its exceptions, and the zones that they name."""

    uid: str
    position: int  # a file may hold several calendars
    calendar: Block


def name_of(line: str) -> str:
    match = _NAME.match(line)
    return match[0].upper() if match else ""


def outline(content: bytes) -> list[Block]:
    """The calendars in a file. Each event has a UID, which is made of its lines if need be."""
    lines = _lines(content)
    if not lines:
        raise Unreadable("it is empty")
    calendars: list[Block] = []
    opened: list[Block] = []
    for line in lines:
        boundary = _BOUNDARY.fullmatch(line)
        word, name = (boundary[1].upper(), boundary[2].upper()) if boundary else ("", "")
        if word == "BEGIN" and (name == "VCALENDAR" or (name in _OUTERMOST and not opened)):
            # An event may come without a calendar around it.
            calendars.append(Block("VCALENDAR", whole=name != "VCALENDAR"))
            opened = [calendars[-1]]
        if not opened or (word, name) == ("BEGIN", "VCALENDAR"):
            continue
        if word == "BEGIN" and name in _OUTERMOST:
            del opened[1:]
        names = [block.name for block in opened] if word else []
        if word == "BEGIN" and len(opened) < _DEEPEST:
            opened[-1].children.append(Block(name))
            opened.append(opened[-1].children[-1])
        elif word == "END" and name in names:
            depth = len(names) - 1 - names[::-1].index(name)
            opened[depth].whole = True
            del opened[depth:]
        else:
            opened[-1].lines.append(line)
    if not calendars:
        raise Unreadable("it is not valid iCalendar")
    _give_uids([event for calendar in calendars for event in calendar.named("VEVENT")])
    return calendars


def split(content: bytes) -> tuple[list[Piece], list[Fault]]:
    """One small calendar for each UID. Raises Unreadable if the file is no calendar at all."""
    pieces, faults = [], []
    for position, calendar in enumerate(outline(content)):
        by_uid = defaultdict(list)
        for event in calendar.named("VEVENT"):
            if event.whole:
                by_uid[event.value("UID")].append(event)
            else:
                faults.append(Fault("it is cut off before END:VEVENT", title_of(event)))
        if cause := damage(calendar):
            faults.append(Fault(cause))
        head = [line for line in calendar.lines if name_of(line) != "END"]
        zones = {zone.value("TZID").strip('" '): zone for zone in calendar.named("VTIMEZONE")}
        for uid, events in by_uid.items():
            lines = [line for event in events for line in event.unfolded()]
            zoned = "\n".join(line for line in lines if "TZID" in line.upper())
            needed = [zone for tzid, zone in zones.items() if tzid in zoned]
            pieces.append(Piece(uid, position, Block("VCALENDAR", head, [*needed, *events])))
    return pieces, faults


def title_of(event: Block) -> str:
    name = " ".join((event.value("SUMMARY") or event.value("UID")).split())
    return f"{name[:_TITLE_WIDTH]}…" if len(name) > _TITLE_WIDTH else name


def damage(calendar: Block) -> str | None:
    """Why events may be missing from it."""
    if not calendar.whole:
        return "it is cut off before END:VCALENDAR"
    if any(line.upper().strip() == "END:VEVENT" for line in calendar.lines):
        return "an event in it has no BEGIN:VEVENT"
    return None


def _lines(content: bytes) -> list[str]:
    parts: list[list[str]] = []
    for line in re.split(r"[\r\n]+", to_text(mend_folds(content))):
        if parts and line.startswith((" ", "\t")):
            parts[-1].append(line[1:])
        elif line.strip():
            parts.append([line.lstrip().removeprefix("\ufeff")])
    return ["".join(pieces) for pieces in parts]


def _give_uids(events: list[Block]) -> None:
    seen: Counter[str] = Counter()
    for event in events:
        if event.value("UID").strip():
            continue
        event.lines = [line for line in event.lines if name_of(line) != "UID"]
        # DTSTAMP is the time of the export, which says nothing about the event.
        text = "\n".join(sorted(line for line in event.lines if name_of(line) != "DTSTAMP"))
        seen[text] += 1
        event.lines.append(f"UID:{hashlib.sha256(f'{seen[text]}{text}'.encode()).hexdigest()[:32]}")
