"""Making, cancelling and answering an event. None of these changes what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from icalendar import Calendar, Event, vDDDTypes, vInt, vRecur, vText

from assistant.accounts.calendars.editing import NotEditable, itip
from assistant.accounts.calendars.editing.clock import Clock
from assistant.accounts.calendars.editing.entries import first, sequence_of
from assistant.accounts.calendars.editing.parties import attendees_of, invite, party_at
from assistant.accounts.calendars.editing.series import Details, Series
from assistant.accounts.calendars.editing.target import Target

MARK = "X-COUNTERSIGN-ACTION"
TEXTS = {"title": "SUMMARY", "location": "LOCATION", "description": "DESCRIPTION"}


@dataclass(frozen=True)
class Edit:
    after: Series
    touched: Sequence[Event]
    messages: Sequence[itip.Message]
    removes: bool = False  # an occurrence or more, so that none may be left

    def seal(self, key: str, now: datetime) -> None:
        """The key shows later whether a write that was cut off has happened."""
        for entry in self.touched:
            entry[MARK] = vText(key)
            entry["DTSTAMP"] = entry["LAST-MODIFIED"] = vDDDTypes(now.astimezone(UTC))


def is_sealed(series: Series, key: str) -> bool:
    return any(str(entry.get(MARK)) == key for entry in series.entries)


def create(empty: Series, uid: str, details: Details, organizer: str, *, by_server: bool) -> Edit:
    entry = Event(UID=vText(uid), SEQUENCE=vInt(0))
    # Only a zone keeps a series at its time of day when the clocks change.
    clock = Clock(empty.zone, empty.zone.key if details.rule else "")
    entry["DTSTART"], entry["DTEND"] = clock.write(details.start), clock.write(details.end)
    for field, name in TEXTS.items():
        if text := getattr(details, field):
            entry.add(name, text)
    if details.rule:
        entry.add("RRULE", vRecur.from_ical(details.rule))
    if details.attendees:
        entry.add("ORGANIZER", party_at(organizer))
    for address in details.attendees:
        invite(entry, address, by_server=by_server)
    series = replace(empty, calendar=Calendar())
    series.calendar.add_component(entry)
    return Edit(series, [entry], itip.requests(series, [entry]))


def cancel(target: Target) -> Edit:
    """Someone else's event is declined, since only they can call it off."""
    before, sequence = target.series, next_sequence(target.series)
    if before.is_own:
        messages = itip.cancellations(before, target.entries, sequence)
    else:
        messages = list(answer(target, "DECLINED").messages)
    series = before.copy()
    master = series.master
    gone = [series.exception(target.one)] if target.one else series.entries
    parts = series.calendar.subcomponents
    parts[:] = [part for part in parts if not any(part is entry for entry in gone)]
    if target.one and master:
        series.exclude(master, target.one)
        if series.is_own:
            master["SEQUENCE"] = vInt(sequence)
    return Edit(series, series.entries[:1], messages, removes=True)


def answer(target: Target, status: str) -> Edit:
    target = target.opened()
    for entry in target.entries:
        for party in filter(target.series.is_owner, attendees_of(entry)):
            party.params["PARTSTAT"] = status
            party.params.pop("RSVP", None)
    return Edit(target.series, target.entries, itip.replies(target.series, target.entries))


def answers(target: Target) -> set[str]:
    """The owner's PARTSTAT in each entry that is meant. It is empty if they are not invited."""
    return {
        str(party.params.get("PARTSTAT", "NEEDS-ACTION")).upper()
        for entry in target.entries
        for party in filter(target.series.is_owner, attendees_of(entry))
    }


def next_sequence(series: Series) -> int:
    return max(map(sequence_of, series.entries)) + 1


def check_separable(series: Series) -> None:
    if any("RANGE" in first(entry, "RECURRENCE-ID").params for entry in series.exceptions):
        raise NotEditable(
            "This series was changed from one occurrence onwards (RANGE=THISANDFUTURE), so a "
            "change could spill over to other occurrences. Make it in your calendar program."
        )
