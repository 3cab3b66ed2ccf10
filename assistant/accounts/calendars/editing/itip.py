"""Scheduling messages (RFC 5546), and who gets which."""

from collections.abc import Container, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

from icalendar import Event, vCalAddress, vInt, vText

from assistant.accounts.calendars.editing.records import SENT_AS, record_of
from assistant.accounts.calendars.editing.series import Series, address_of, clone, set_attendees
from assistant.accounts.calendars.editing.writing import calendar_of
from assistant.accounts.calendars.ical.entries import each, party_at

Method = Literal["REQUEST", "CANCEL", "REPLY", "DECLINECOUNTER"]

_NAMING = (
    *("UID", "RECURRENCE-ID", "SEQUENCE", "DTSTART", "DTEND", "DURATION", "RRULE"),
    *("SUMMARY", "ORGANIZER", "ATTENDEE"),
)
# Whatever is not listed stays with the owner: alarms, categories, other programs' notes.
_SHARED = {
    "REPLY": _NAMING,
    "CANCEL": (*_NAMING, "CLASS"),
    "DECLINECOUNTER": ("UID", "RECURRENCE-ID", "SEQUENCE", "ORGANIZER", "ATTENDEE"),
    "REQUEST": (
        *_NAMING,
        *("RDATE", "EXDATE", "EXRULE", "STATUS", "CLASS"),
        *("LOCATION", "GEO", "DESCRIPTION", "URL", "CONFERENCE", "ATTACH"),
    ),
}


@dataclass(frozen=True, eq=False)
class Message:
    method: Method
    to: tuple[vCalAddress, ...]
    series: Series
    entries: tuple[Event, ...]
    called_off: bool = False  # for everyone, as against for those who are told
    note: str = ""  # the owner's words about the change, which the event itself does not keep
    ends_from: date | None = None  # of a series that is cut short: the first start that it loses

    def content(self, now: datetime) -> bytes:
        entries = [self._shared(entry, now) for entry in self.entries]
        if self.note:
            entries[0].add("COMMENT", self.note)
        calendar = calendar_of(entries, self.series.calendar)
        calendar.add("METHOD", self.method)
        return bytes(calendar.to_ical())

    def _shared(self, entry: Event, now: datetime) -> Event:
        entry, shared = clone(entry), Event()
        for name in _SHARED[self.method]:
            for value in each(entry.get(name)):
                for param in [it for it in value.params if it.startswith(("X-", "SCHEDULE-"))]:
                    del value.params[param]
                shared.add(name, value, encode=False)
        shared.add("DTSTAMP", now.astimezone(UTC))
        if uid := record_of(entry, SENT_AS):
            shared["UID"] = vText(uid)
        if "ORGANIZER" not in shared:
            organizer = self.series.organizer
            address = address_of(organizer) if organizer else self.series.author.address
            shared.add("ORGANIZER", party_at(address))
        if self.called_off:
            shared.add("STATUS", "CANCELLED")
        if self.method == "REPLY":
            set_attendees(shared, self.series.owner_in(shared)[:1])
        return shared


def requests(series: Series, entries: Sequence[Event]) -> list[Message]:
    """Each guest is told of the occurrences that they are invited to, and of no others."""
    messages = []
    for guests, theirs in _audiences(series, entries, ()):
        if "RECURRENCE-ID" not in theirs[0] and len(theirs) < len(entries):
            theirs[0], invited = clone(theirs[0]), set(map(id, theirs))
            for other in entries[1:]:
                if id(other) not in invited:
                    series.exclude(theirs[0], series.original_start(other))
        messages.append(Message("REQUEST", guests, series, tuple(theirs)))
    return messages


def cancellations(
    series: Series, entries: Sequence[Event], sequence: int, staying: Set[str] | None = None
) -> list[Message]:
    """To all the guests. With `staying` the event goes on, and only the others are told."""
    messages = []
    for guests, theirs in _audiences(series, entries, staying or ()):
        named = [clone(entry) for entry in _widest(theirs)]
        for entry in named:
            entry["SEQUENCE"] = vInt(sequence)
            if staying is not None:
                set_attendees(entry, guests)
        messages.append(Message("CANCEL", guests, series, tuple(named), staying is None))
    return messages


def replies(series: Series, entries: Sequence[Event]) -> list[Message]:
    answered = [entry for entry in entries if series.owner_in(entry)]
    if series.is_own or series.organizer is None or not answered:
        return []
    return [Message("REPLY", (series.organizer,), series, tuple(answered))]


def _widest(entries: list[Event]) -> list[Event]:
    """Naming the master names all of its exceptions."""
    return entries if "RECURRENCE-ID" in entries[0] else entries[:1]


def _audiences(
    series: Series, entries: Sequence[Event], without: Container[str]
) -> list[tuple[tuple[vCalAddress, ...], list[Event]]]:
    """The guests, grouped by the entries that list them."""
    guests: dict[str, vCalAddress] = {}
    places: dict[str, set[int]] = {}
    for place, entry in enumerate(entries):
        for guest in series.guests(entry):
            if (address := address_of(guest)) not in without:
                guests.setdefault(address, guest)
                places.setdefault(address, set()).add(place)
    groups: dict[tuple[int, ...], list[vCalAddress]] = {}
    for address, guest in guests.items():
        groups.setdefault(tuple(sorted(places[address])), []).append(guest)
    return [(tuple(group), [entries[place] for place in key]) for key, group in groups.items()]
