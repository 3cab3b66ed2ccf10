"""Changing one occurrence or a whole series, and nothing else about it."""

from datetime import date, timedelta

from icalendar import Event, vInt, vRecur, vText

from assistant.accounts.calendars.checks import each
from assistant.accounts.calendars.editing import NotEditable, itip, rules
from assistant.accounts.calendars.editing.clock import Shift
from assistant.accounts.calendars.editing.edits import TEXTS, Edit, next_sequence
from assistant.accounts.calendars.editing.entries import first, listed
from assistant.accounts.calendars.editing.parties import (
    address_of,
    attendees_of,
    invite,
    party_at,
    set_attendees,
)
from assistant.accounts.calendars.editing.series import Details, Series
from assistant.accounts.calendars.editing.target import Target

# Other programs' copies of a text, which they would go on showing in place of the new one.
_ECHOES = {"DESCRIPTION": ("X-ALT-DESC",), "LOCATION": ("X-APPLE-STRUCTURED-LOCATION", "GEO")}


def change(target: Target, wanted: Details, organizer: str, *, by_server: bool) -> Edit:
    """An exception keeps what was special to it, unless it is the occurrence that was named."""
    before, opened = target.details, target.opened()
    series, entries, sequence = opened.series, opened.entries, next_sequence(target.series)
    named = series.exception(target.which) if target.which else None
    for entry in entries:
        _set_texts(entry, before, wanted, insist=entry is named)
        _set_guests(entry, before, wanted, by_server=by_server)
        entry["SEQUENCE"] = vInt(sequence)
    if series.organizer is None and any(map(series.guests, entries)):
        for entry in series.entries:
            entry.add("ORGANIZER", party_at(organizer))
    if is_moved(target, wanted):
        length = series.clock.length(wanted.start, wanted.end)
        if target.which and not target.one:
            _move_series(series, _shift(target, wanted), length, named)
        else:
            _move(series, entries[0], wanted.start, length)
    staying = [address_of(guest) for entry in entries for guest in series.guests(entry)]
    dropped = itip.cancellations(target.series, target.entries, sequence, staying)
    return Edit(series, entries, [*itip.requests(series, entries), *dropped])


def is_moved(target: Target, wanted: Details) -> bool:
    before, same = target.details, target.series.clock.same
    return not (same(before.start, wanted.start) and same(before.end, wanted.end))


def check_movable(target: Target, wanted: Details) -> None:
    series, shift = target.series, _shift(target, wanted)
    master = series.entries[0]
    if target.one or not shift.by:
        return
    start = series.span(master)[0]
    if "EXRULE" in master or not all(
        rules.moves_evenly(rule, series.clock, start, shift) for rule in _rules(master)
    ):
        raise NotEditable(
            "The repeat rule of this series cannot move every occurrence by that much. "
            "Move one occurrence, or cancel the series and create a new one."
        )


def _shift(target: Target, wanted: Details) -> Shift:
    wall = target.series.clock.wall
    return Shift.between(wall(target.details.start), wall(wanted.start))


def _rules(master: Event) -> list[vRecur]:
    return [rule for rule in each(master.get("RRULE")) if rule]


def _set_texts(entry: Event, before: Details, wanted: Details, *, insist: bool) -> None:
    for field, name in TEXTS.items():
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


def _set_guests(entry: Event, before: Details, wanted: Details, *, by_server: bool) -> None:
    removed = set(before.attendees) - {address.lower() for address in wanted.attendees}
    set_attendees(entry, (each for each in attendees_of(entry) if address_of(each) not in removed))
    for address in wanted.attendees:
        if address.lower() not in before.attendees:
            invite(entry, address, by_server=by_server)


def _move(series: Series, entry: Event, start: date, length: timedelta) -> None:
    """An answer was about the old time, so it is asked for again."""
    series.set_span(entry, start, length)
    for guest in series.guests(entry):
        guest.params.update(PARTSTAT="NEEDS-ACTION", RSVP="TRUE")


def _move_series(series: Series, shift: Shift, length: timedelta, named: Event | None) -> None:
    master, clock = series.entries[0], series.clock
    start, old_length = series.span(master)
    for entry in series.exceptions:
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
    moved = [rules.shifted(rule, clock, shift) for rule in _rules(master)]
    master.pop("RRULE", None)
    for rule in moved:
        master.add("RRULE", rule)
    _move(series, master, clock.shifted(start, shift), length)
