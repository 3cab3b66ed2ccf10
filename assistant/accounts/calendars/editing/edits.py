"""What each change makes of a series, and which messages it calls for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from icalendar import Calendar, Event, vInt, vRecur, vText

from assistant.accounts.calendars import NotEditable, changes, repeat_rules
from assistant.accounts.calendars.changes import Author, Details, Status
from assistant.accounts.calendars.clock import Shift
from assistant.accounts.calendars.editing import itip
from assistant.accounts.calendars.editing.series import (
    Notation,
    Selection,
    Series,
    address_of,
    attendees_of,
    clone,
    sequence_of,
    set_attendees,
)
from assistant.accounts.calendars.ical.entries import HOLD, each, first, listed, party_at

_TEXTS = {"title": "SUMMARY", "location": "LOCATION", "description": "DESCRIPTION"}
# Other programs' copies of a text, which they would go on showing in place of the new one.
_ECHOES = {"DESCRIPTION": ("X-ALT-DESC",), "LOCATION": ("X-APPLE-STRUCTURED-LOCATION", "GEO")}


@dataclass(frozen=True, eq=False)
class Edit:
    after: Series
    touched: Sequence[Event]  # among its entries
    messages: Sequence[itip.Message]


def create(change: changes.Create, uid: str) -> Edit:
    author, details = change.author, change.details
    entry = Event(UID=vText(uid), SEQUENCE=vInt(0))
    # Only a zone keeps a series at its time of day when the clocks change.
    clock = Notation(author.zone, author.zone.key if details.rule else "")
    entry["DTSTART"], entry["DTEND"] = clock.write(details.start), clock.write(details.end)
    for field, name in _TEXTS.items():
        if text := getattr(details, field):
            entry.add(name, text)
    if details.rule:
        entry.add("RRULE", vRecur.from_ical(details.rule))
    if change.hold:
        entry.add("STATUS", "TENTATIVE")
        entry.add(HOLD, change.hold)
    if details.attendees:
        entry.add("ORGANIZER", party_at(author.address))
    for address in details.attendees:
        _invite(entry, address, author)
    series = Series(Calendar(), [entry], author)
    return Edit(series, [entry], itip.requests(series, [entry]))


def update(selection: Selection, wanted: Details) -> Edit:
    """An exception keeps what was special to it, unless it is the occurrence that was named."""
    series, before, sequence = selection.series, selection.details, _next_sequence(selection)
    entries, named = [], None
    for old in selection.entries:
        entries.append(entry := clone(old))
        if selection.one or old is selection.exception:
            named = entry
        _set_texts(entry, before, wanted, insist=entry is named)
        _set_guests(entry, before, wanted, series.author)
        entry["SEQUENCE"] = vInt(sequence)
    if not before.same_time(wanted):
        check_separable(series)
        clock = series.clock
        length = clock.length(wanted.start, wanted.end)
        if selection.named and not selection.one:
            shift = Shift.between(clock.wall(before.start), clock.wall(wanted.start))
            _check_movable(series, shift)
            _move_series(series, entries, shift, length, named)
        else:
            _move(series, entries[0], wanted.start, length)
    after = selection.replaced_by(entries)
    staying = {address_of(guest) for entry in entries for guest in series.guests(entry)}
    if staying and series.organizer is None:
        cloned = set(map(id, entries))
        after = replace(after, entries=[e if id(e) in cloned else clone(e) for e in after.entries])
        for entry in after.entries:
            entry.add("ORGANIZER", party_at(series.author.address))
    dropped = itip.cancellations(series, selection.entries, sequence, staying)
    return Edit(after, entries, [*itip.requests(after, entries), *dropped])


def invite_some(selection: Selection, change: changes.Invite) -> Edit:
    """SEQUENCE stays, or the answers of those who are not told would count as out of date."""
    before, entries = selection.details, [clone(entry) for entry in selection.entries]
    for entry in entries:
        _set_guests(entry, before, replace(before, attendees=change.attendees), change.author)
    after = selection.replaced_by(entries)
    messages = [
        replace(message, to=to)
        for message in itip.requests(after, entries)
        if (to := tuple(guest for guest in message.to if address_of(guest) in change.invited))
    ]
    if former := [party_at(each, {"SCHEDULE-AGENT": "CLIENT"}) for each in change.uninvited]:
        theirs = [clone(entry) for entry in entries]
        for entry in theirs:
            set_attendees(entry, former)
        messages += itip.cancellations(after, theirs, sequence_of(entries[0]), staying=set())
    return Edit(after, entries, messages)


def cancel(selection: Selection) -> Edit:
    series, sequence = selection.series, _next_sequence(selection)
    messages: Sequence[itip.Message]
    if series.is_own:
        messages = itip.cancellations(series, selection.entries, sequence)
    else:
        messages = answer(selection, "DECLINED").messages
    after = selection.replaced_by([])
    if selection.one and series.master:
        master = clone(series.master)
        series.exclude(master, selection.one)
        if series.is_own:
            master["SEQUENCE"] = vInt(sequence)
        after = replace(after, entries=[master, *after.exceptions])
    return Edit(after, after.entries[:1], messages)


def answer(selection: Selection, status: Status) -> Edit:
    entries = [clone(entry) for entry in selection.entries]
    for entry in entries:
        for party in selection.series.owner_in(entry):
            party.params["PARTSTAT"] = status
            party.params.pop("RSVP", None)
    after = selection.replaced_by(entries)
    return Edit(after, entries, itip.replies(after, entries))


def _next_sequence(selection: Selection) -> int:
    return max(map(sequence_of, selection.series.entries)) + 1


def check_separable(series: Series) -> None:
    if any("RANGE" in first(entry, "RECURRENCE-ID").params for entry in series.exceptions):
        raise NotEditable(
            "This series was changed from one occurrence onwards (RANGE=THISANDFUTURE), so a "
            "change could spill over to other occurrences. Make it in your calendar program."
        )


def _check_movable(series: Series, shift: Shift) -> None:
    master = series.entries[0]
    start = series.span(master)[0]
    even = (repeat_rules.moves_evenly(rule, series.clock, start, shift) for rule in _rules(master))
    if shift.by and ("EXRULE" in master or not all(even)):
        raise NotEditable(
            "The repeat rule of this series cannot move every occurrence by that much. "
            "Move one occurrence, or cancel the series and create a new one."
        )


def _rules(master: Event) -> list[vRecur]:
    return [rule for rule in each(master.get("RRULE")) if rule]


def _set_texts(entry: Event, before: Details, wanted: Details, *, insist: bool) -> None:
    for field, name in _TEXTS.items():
        old, new = getattr(before, field), getattr(wanted, field)
        current = first(entry, name)
        if new == old or not (insist or str(current or "") == old):
            continue
        for stale in (name, *_ECHOES.get(name, ())):
            entry.pop(stale, None)
        if new:
            params = {} if current is None else dict(current.params)
            for stale in ("ALTREP", "ENCODING", "CHARSET"):
                params.pop(stale, None)
            entry[name] = vText(new, params=params)


def _set_guests(entry: Event, before: Details, wanted: Details, author: Author) -> None:
    removed = set(before.attendees) - {address.lower() for address in wanted.attendees}
    set_attendees(entry, (each for each in attendees_of(entry) if address_of(each) not in removed))
    for address in wanted.attendees:
        if address.lower() not in before.attendees:
            _invite(entry, address, author)


def _invite(entry: Event, address: str, author: Author) -> None:
    if address.lower() in map(address_of, attendees_of(entry)):
        return
    params = {"ROLE": "REQ-PARTICIPANT", "PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
    if not author.by_server:
        # A folder may be synced to a server that would invite them a second time.
        params["SCHEDULE-AGENT"] = "CLIENT"
    entry.add("ATTENDEE", party_at(address, params))


def _move(series: Series, entry: Event, start: date, length: timedelta) -> None:
    """An answer was about the old time, so it is asked for again."""
    series.set_span(entry, start, length)
    for guest in series.guests(entry):
        guest.params.update(PARTSTAT="NEEDS-ACTION", RSVP="TRUE")


def _move_series(
    series: Series, entries: list[Event], shift: Shift, length: timedelta, named: Event | None
) -> None:
    """`entries` are clones of all the entries of the series, and are changed in place."""
    (master, *exceptions), clock = entries, series.clock
    start, old_length = series.span(master)
    for entry in exceptions:
        original, (own_start, own_length) = series.original_start(entry), series.span(entry)
        slot = clock.shifted(original, shift)
        entry["RECURRENCE-ID"] = clock.write(slot)
        if entry is named or (clock.same(own_start, original) and own_length == old_length):
            _move(series, entry, slot, length)
    for name in ("EXDATE", "RDATE"):
        values = listed(master, name)
        master.pop(name, None)
        for value in values:
            if isinstance(value, tuple):
                master.add(
                    name, clock.write_listed((clock.shifted(value[0], shift), clock.lasts(value)))
                )
            else:
                meant = series.as_start(value) if clock.all_day else value
                master.add(name, clock.write_listed(clock.shifted(meant, shift)))
    moved = [repeat_rules.shifted(rule, clock, shift) for rule in _rules(master)]
    master.pop("RRULE", None)
    for rule in moved:
        master.add("RRULE", rule)
    _move(series, master, clock.shifted(start, shift), length)
