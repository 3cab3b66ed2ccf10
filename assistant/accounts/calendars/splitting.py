"""A file taken apart into one small calendar for each UID."""

from collections import defaultdict
from dataclasses import dataclass

from assistant.accounts.calendars.blocks import Block, damage, name_of, outline

_TITLE_WIDTH = 60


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


def split(content: bytes) -> tuple[list[Piece], list[Fault]]:
    """Raises Unreadable if the file is no calendar at all."""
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
