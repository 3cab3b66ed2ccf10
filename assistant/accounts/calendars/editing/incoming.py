"""Reading a scheduling message (RFC 5546). A stranger may have written every line of it."""

from dataclasses import dataclass
from datetime import UTC, date
from functools import cached_property

from icalendar import Calendar, Event, vCalAddress
from icalendar.parser import unescape_backslash

from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.editing.records import OURS
from assistant.accounts.calendars.editing.series import (
    Series,
    address_of,
    attendees_of,
    is_cancelled,
    parties_of,
    sequence_of,
)
from assistant.accounts.calendars.ical import parser
from assistant.accounts.calendars.ical.blocks import Block, name_of
from assistant.accounts.calendars.ical.entries import check_event, each, first, length_at, moment_of
from assistant.accounts.connecting import Unreadable

MAX_ENTRIES = 500
FIRST_YEAR, LAST_YEAR = 1900, 2200
_LONGEST_DAYS = 366
# The owner decides these for their copy of an event.
PERSONAL = ("CATEGORIES", "COLOR", "X-MOZ-LASTACK", "X-MOZ-SNOOZE-TIME")
_DESCRIBING = ("REQUEST", "PUBLISH", "COUNTER")  # the others need only name the event
_ONCE = frozenset(Event.singletons)
_HEAD = ("VERSION", "PRODID", "METHOD", "X-WR-TIMEZONE")


@dataclass(frozen=True, eq=False)
class Incoming:
    """One message about one event. Its zones belong to the thread that has read it."""

    method: str
    series: Series  # its entries have a DTSTART only if the method calls for one

    @cached_property
    def organizer(self) -> str:
        return address_of(self.series.organizer) if self.series.organizer else ""

    @cached_property
    def attendees(self) -> frozenset[str]:
        return frozenset(address_of(it) for e in self.series.entries for it in attendees_of(e))


def as_text(calendar: Block) -> str:
    """One event's part of a file, without what is said of the sender's whole calendar."""
    head = [line for line in calendar.lines if name_of(line) in _HEAD]
    return Block("VCALENDAR", head, calendar.children).to_ical().decode()


def read(text: str, author: Author) -> Incoming:
    """Raises Unreadable."""
    [calendar] = parser.parse(text.encode())
    if len(calendar.events) > MAX_ENTRIES:
        raise Unreadable(f"it has more than {MAX_ENTRIES} entries")
    method = _method(calendar)
    latest: dict[date | None, Event] = {}
    for entry in sorted(calendar.events, key=sequence_of):
        _check(entry, method)
        latest[original_of_entry(entry)] = _storable(_cleaned(entry))
    entries = sorted(latest.values(), key=lambda entry: "RECURRENCE-ID" in entry)
    calendar.pop("METHOD", None)
    calendar.subcomponents = [*calendar.timezones]
    return Incoming(method, Series(calendar, entries, author))


def original_of_entry(entry: Event) -> date | None:
    """Which occurrence it is about. A master, or an event that does not repeat, names none."""
    return first(entry, "RECURRENCE-ID").dt if "RECURRENCE-ID" in entry else None


def is_range(entry: Event) -> bool:
    """Whether it is about all the later occurrences too (RANGE=THISANDFUTURE)."""
    return "RECURRENCE-ID" in entry and "RANGE" in first(entry, "RECURRENCE-ID").params


def text_of(value: object) -> str:
    """Of a property that the parser leaves as it was written."""
    return str(unescape_backslash(str(value or ""))).strip()


def party_in(entry: Event, address: str) -> vCalAddress | None:
    return next((it for it in attendees_of(entry) if address_of(it) == address), None)


def answer_of(party: vCalAddress) -> str:
    return str(party.params.get("PARTSTAT", "NEEDS-ACTION")).strip().upper()


def _method(calendar: Calendar) -> str:
    """What the message amounts to. Booking systems send a REQUEST that nobody could answer."""
    method = str(first(calendar, "METHOD") or "PUBLISH").strip().upper()
    if method not in ("REQUEST", "PUBLISH"):
        return method
    if all(map(is_cancelled, calendar.events)):
        return "CANCEL"
    return method if any(first(entry, "ORGANIZER") for entry in calendar.events) else "PUBLISH"


def _check(entry: Event, method: str) -> None:
    """An occurrence that cannot be read must not pass for the whole series."""
    if method in _DESCRIBING or "DTSTART" in entry:
        check_event(entry)
        _check_extent(entry)
    for name, _ in entry.errors:
        if name in ("RECURRENCE-ID", "SEQUENCE", "ORGANIZER"):
            raise Unreadable(f"its {name} is not valid")


def _check_extent(entry: Event) -> None:
    """Its occurrences are worked out for the agenda before anyone has decided on it."""
    start = in_zone(moment_of(entry), UTC)
    if not FIRST_YEAR <= start.year <= LAST_YEAR:
        raise Unreadable(f"it does not start between the years {FIRST_YEAR} and {LAST_YEAR}")
    for rule in each(entry.get("RRULE")):
        times = (rule.get(part, ()) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
        if "HOURLY" in rule["FREQ"] or any(len(values) > 1 for values in times):
            raise Unreadable("it repeats more than once a day")
        if length_at(entry, start).days > _LONGEST_DAYS:
            raise Unreadable(f"it repeats, and lasts over {_LONGEST_DAYS} days each time")


def _cleaned(entry: Event) -> Event:
    """Without alarms, which can ring and send mail, and without orders for the owner's server."""
    entry.subcomponents = []
    for name in list(entry):
        if name.startswith(OURS) or name in (*PERSONAL, "X-UNREADABLE-LINE"):
            del entry[name]
    for party in parties_of(entry):
        for param in [it for it in party.params if it.startswith((OURS, "SCHEDULE-"))]:
            del party.params[param]
    return entry


def _storable(entry: Event) -> Event:
    """Without the slips that programs make, and over which a strict server refuses the event."""
    for name in list(entry):
        values = [it for it in each(entry[name]) if not isinstance(it, str) or it.strip()]
        if not values or name == "X-LIC-ERROR":
            del entry[name]
        elif name in _ONCE:
            entry[name] = values[0]
    if "DTEND" in entry:
        entry.pop("DURATION", None)
    return entry
