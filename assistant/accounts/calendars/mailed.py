"""The scheduling messages (RFC 5546) in the calendar parts of a mail.

They hold plain values only, so threads can share them, and each mail is parsed once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Literal

from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.editing import incoming
from assistant.accounts.calendars.editing.incoming import original_of_entry
from assistant.accounts.calendars.editing.records import stamp_of
from assistant.accounts.calendars.editing.series import sequence_of
from assistant.accounts.calendars.ical.blocks import Block, damage, outline, split
from assistant.accounts.calendars.ids import original_of
from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail.calendar_parts import MAX_BYTES, TOO_LARGE

Kind = Literal["request", "update", "cancellation", "reply", "counter", "published", "other"]
Rank = tuple[int, str]  # SEQUENCE, and then DTSTAMP

MAX_EVENTS = 10  # of one mail
KEPT = 1024
KINDS: dict[str, Kind] = {
    "REQUEST": "request",
    "PUBLISH": "published",
    "CANCEL": "cancellation",
    "REPLY": "reply",
    "COUNTER": "counter",
}
# The libraries raise these over times at the ends of the calendar, and over odd rules.
ODD = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
ODD_CAUSE = "its times are not valid"


@dataclass(frozen=True)
class Mailed:
    """A message about one event, before it is compared with the calendar."""

    text: str = field(default="", repr=False)
    method: str = ""
    uid: str = ""
    organizer: str = ""
    # By the occurrence that each entry names, as an id writes it. A master names none.
    ranks: Mapping[str, Rank] = field(default_factory=dict)
    ends: datetime | None = None  # if the message alone says when its event is over
    fault: str = ""  # why it cannot be read

    @property
    def kind(self) -> Kind:
        return KINDS.get(self.method, "other")


@lru_cache(maxsize=KEPT)
def messages_in(parts: tuple[str, ...], author: Author) -> tuple[Mailed, ...]:
    """One for each UID in a mail's parts. A part that is broken may have a twin that is not."""
    found: dict[str, Mailed] = {}
    for message in (each for part in parts for each in _messages(part, author)):
        if message.uid not in found or (found[message.uid].fault and not message.fault):
            found[message.uid] = message
    if len(found) > MAX_EVENTS:
        return (Mailed(fault=f"it holds more than {MAX_EVENTS} events, so import it instead"),)
    return tuple(each for uid, each in found.items() if uid or len(found) == 1)


def _messages(part: str, author: Author) -> Iterator[Mailed]:
    if part == TOO_LARGE:
        yield Mailed(fault=f"it is larger than {MAX_BYTES // 2**10} kB")
        return
    try:
        calendars, (pieces, faults) = outline(part.encode()), split(part.encode())
    except Unreadable as error:
        yield Mailed(fault=str(error))
        return
    if not pieces:
        yield Mailed(fault=faults[0].cause if faults else "it holds no event")
    for piece in pieces[: MAX_EVENTS + 1]:
        method = piece.calendar.value("METHOD").strip().upper()
        try:
            whole = calendars[piece.position]
            if cause := damage(whole) or _cut_off(whole):
                raise Unreadable(cause)
            yield _message(incoming.as_text(piece.calendar), piece.uid, author)
        except Unreadable as error:
            yield Mailed(method=method, uid=piece.uid, fault=str(error))
        except ODD:
            yield Mailed(method=method, uid=piece.uid, fault=ODD_CAUSE)


def _cut_off(calendar: Block) -> str:
    is_whole = all(entry.whole for entry in calendar.named("VEVENT"))
    return "" if is_whole else "an event in it is cut off before END:VEVENT"


def _message(text: str, uid: str, author: Author) -> Mailed:
    message = incoming.read(text, author)
    series, ends = message.series, None
    ranks = {
        original_of(original_of_entry(entry)): (sequence_of(entry), stamp_of(entry))
        for entry in series.entries
    }
    if message.method in ("REQUEST", "PUBLISH") and not series.repeats:
        ends = in_zone(series.details(series.entries[0]).end, author.zone)
    return Mailed(text, message.method, uid, message.organizer, ranks, ends)
