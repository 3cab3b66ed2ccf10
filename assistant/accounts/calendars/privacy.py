"""Which events are private. Only the owner may see more of one than that its time is taken."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from assistant.accounts.calendars.ical.blocks import Block, name_of, outline, split
from assistant.accounts.connecting import Unreadable

_ACCESS = ("CLASS", "X-CALENDARSERVER-ACCESS")  # Apple's programs put the second on the calendar


def is_private_class(value: str) -> bool:
    """One that is not known counts as private (RFC 5545, 3.8.1.3)."""
    return value.strip().upper() not in ("", "PUBLIC")


def is_marked(block: Block) -> bool:
    lines = (line for line in block.lines if name_of(line) in _ACCESS)
    return any(is_private_class(line.rpartition(":")[2]) for line in lines)


@lru_cache(maxsize=512)
def holds_private(text: str) -> bool:
    """Whether any event or occurrence in this iCalendar text is. What cannot be read may be."""
    try:
        calendars = outline(text.encode(errors="replace"))
    except Unreadable:
        return True
    return any(is_marked(block) for each in calendars for block in (each, *each.named("VEVENT")))


def uids_in(texts: Iterable[str]) -> set[str]:
    """The events that these iCalendar texts tell of, even in a message that is faulty."""
    found: set[str] = set()
    for text in texts:
        with suppress(Unreadable):
            found |= {piece.uid for piece in split(text.encode(errors="replace"))[0]}
    return found
