"""How a scheduling message stands to the event that the calendar holds."""

import re
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from functools import cached_property
from typing import Literal

from icalendar import Event

from assistant.accounts.calendars.changes import Author, Target
from assistant.accounts.calendars.editing import incoming, writing
from assistant.accounts.calendars.editing.incoming import (
    Incoming,
    answer_of,
    original_of_entry,
    party_in,
    stamp_of,
)
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    address_of,
    is_cancelled,
    select,
    sequence_of,
)
from assistant.accounts.calendars.ical.entries import first, listed
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.owner import Owner, WorkingHours

Age = Literal["open", "applied", "older"]

# Each write sets DTSTAMP anew, so these keep that of the last message which was taken in: the
# organizer's on an entry, and a guest's reply and counter-proposal on their ATTENDEE.
RECEIVED, REPLIED, COUNTERED = (f"{incoming.OURS}{it}" for it in ("MAILED", "REPLY", "COUNTER"))
# A published event is kept without an organizer. This names who may change it by mail.
PUBLISHER = f"{incoming.OURS}PUBLISHER"
ADDED = f"{incoming.OURS}UNLISTED"  # the organizer's message did not name the owner as a guest
# These services mail for their users, under an address that a stranger cannot send from.
RELAYS = ("calendar-notification@google.com", "noreply@email.apple.com")
# Google adds this block to the description that it mails, and not to the one that it stores.
_BOILERPLATE = re.compile(r"-::~[:~]+::-.*-::~[:~]+::-", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Comparison:
    message: Incoming
    stored: Series | None
    sender: str  # in lower case

    @staticmethod
    def of(text: str, version: str, sender: str, author: Author) -> "Comparison":
        """Raises Unreadable over the message, and NotEditable over the calendar's version."""
        stored = select(version, Target("", "", "", None), author).series if version else None
        return Comparison(incoming.read(text, author), stored, sender.lower())

    @property
    def entries(self) -> list[Event]:
        """Those of the message. Of a guest's message, only those in which the guest speaks."""
        entries = list(self.message.series.entries)
        if self.message.method not in ("REPLY", "COUNTER"):
            return entries
        return [entry for entry in entries if party_in(entry, self.guest)] or entries

    @cached_property
    def guest(self) -> str:
        """Whose reply or counter-proposal it is. A counter-proposal may list all the guests."""
        named = self.message.attendees
        return next(iter(named)) if len(named) == 1 else self.sender

    @property
    def organizer(self) -> str:
        """Of the stored event."""
        return address_of(self.stored.organizer) if self.stored and self.stored.organizer else ""

    @property
    def source(self) -> str:
        """Who may change the stored event by mail. Nobody may change the owner's private ones."""
        publisher = first(self.stored.entries[0], PUBLISHER) if self.stored else None
        return self.organizer or str(publisher or "")

    def is_from(self, address: str) -> bool:
        """Anyone can write SENT-BY, so only that of the stored organizer counts."""
        if not (address and self.sender):
            return False
        organizer = self.stored and self.stored.organizer
        vouched = str(organizer.params.get("SENT-BY", "")) if organizer else ""
        deputy = address == self.source and vouched.lower() == f"mailto:{self.sender}"
        return deputy or self.sender in (address, *RELAYS)

    def counterpart(self, entry: Event) -> Selection | None:
        """The part of the stored event that an entry of the message is about."""
        stored, original = self.stored, original_of_entry(entry)
        if stored is None:
            return None
        if original is None:
            return whole(stored)
        if not stored.repeats:
            return None
        part = Selection(stored, stored.as_start(original))
        return part if part.exception or stored.master else None

    def age_of_request(self, entry: Event) -> Age:
        part = self.counterpart(entry)
        if part is None or (part.series.master is None and not part.one):
            return "open"
        held = part.exception if part.one and part.exception else part.series.entries[0]
        if sequence_of(entry) != sequence_of(held):
            return "open" if sequence_of(entry) > sequence_of(held) else "older"
        ours = _gist(part.series, head_of(part))
        theirs = _gist(self.message.series, entry)
        if ours == theirs:
            return "applied"
        stamp, known = stamp_of(entry), str(first(held, RECEIVED) or stamp_of(held))
        if is_cancelled(held) and not stamp > known:
            return "older"
        # Outlook mails a series and each of its exceptions within one second.
        further = part.one and not part.exception and stamp == known
        if not stamp or stamp > known or further:
            return "open"
        return "applied" if ours[0] == theirs[0] else "older"

    def age_of_cancellation(self, entry: Event) -> Age:
        part = self.counterpart(entry)
        if part is None or not self.takes_place(part):
            return "applied"
        held = head_of(part)
        # Some programs cancel without raising SEQUENCE, and a server's DTSTAMP may be of any day.
        known = sequence_of(held), str(first(held, RECEIVED) or "")
        return "older" if (sequence_of(entry), stamp_of(entry) or known[1]) < known else "open"

    def age_of_answer(self, entry: Event) -> Age:
        """Of a guest's reply or counter-proposal, about a part that lists them."""
        part = self.counterpart(entry)
        assert part
        held = head_of(part)
        ours, theirs = party_in(held, self.guest), party_in(entry, self.guest)
        assert ours
        assert theirs
        if self.message.method == "REPLY":
            taken, last = answer_of(ours) == answer_of(theirs), ours.params.get(REPLIED, "")
        else:
            last = ours.params.get(COUNTERED, "")
            same = part.series.details(held).same_time(self.message.series.details(entry))
            taken = same or last == (stamp_of(entry) or "0")
        if taken:
            return "applied"
        # An occurrence without an entry of its own has only the stamps of its series.
        last = "" if part.one and not part.exception else last
        known = sequence_of(held), str(last)
        return "older" if (sequence_of(entry), stamp_of(entry) or known[1]) < known else "open"

    def takes_place(self, part: Selection) -> bool:
        series = part.series
        if series.master and is_cancelled(series.master):
            return False
        if not part.one:
            return not all(map(is_cancelled, series.entries))
        if part.exception:
            return not is_cancelled(part.exception)
        return occurs(series, part.one)


def occurs(series: Series, original: date) -> bool:
    """Whether the master's rule gives an occurrence that starts then."""
    start, master = series.clock.moment(original), replace(series, entries=series.entries[:1])
    found = _reader(master).between(start, start + timedelta(seconds=1))
    return any(series.clock.same(each.event.start, start) for each in found)


def unshowable(series: Series) -> str:
    """Why the agenda could not show it, or only at a time that may be wrong."""
    reader = _reader(series)
    reader.is_readable()
    return next((fault.cause for fault in (*reader.faults, reader.doubt) if fault), "")


def _reader(series: Series) -> Occurrences:
    """Of the owner, only the zone has a bearing on the times."""
    author, hours = series.author, WorkingHours(time(), time(), frozenset())
    return Occurrences(writing.as_lines(series), Owner(author.address, author.zone, (), hours))


def head_of(part: Selection) -> Event:
    """The entry that speaks for a part: the occurrence's own, or else the master."""
    return part.entry if part.one else part.series.entries[0]


def whole(series: Series) -> Selection:
    """All of an event. A series is named by its first start."""
    if not series.repeats or series.master is None:
        return Selection(series)
    return Selection(series, series.span(series.master)[0], whole_series=True)


def timing(series: Series, entry: Event) -> object:
    """All that an answer was given to."""
    details = series.details(entry)
    return details.start, details.end, sorted(details.rule.split(";"))


def _gist(series: Series, entry: Event) -> tuple[object, object]:
    """What the agenda shows of an entry, and then the rest of what the organizer has said."""
    details = series.details(entry)
    shown = timing(series, entry), details.title.split(), details.location.split()
    days = [set(map(_plain, listed(entry, name))) for name in ("EXDATE", "RDATE")]
    words = _BOILERPLATE.sub("", details.description).split()
    return (shown, is_cancelled(entry)), (days, words)


def _plain(value: date | tuple[date, object]) -> date:
    return value[0] if isinstance(value, tuple) else value
