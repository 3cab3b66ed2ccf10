"""A new time, a new zone or a new repeat rule. The entries are clones, and are changed in place."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import takewhile

from icalendar import Event, vRecur

from assistant.accounts.calendars import NotEditable, repeat_rules, rule_dates
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.clock import Shift
from assistant.accounts.calendars.editing.alarms import move_alarms
from assistant.accounts.calendars.editing.notation import Listed, Notation, start_of
from assistant.accounts.calendars.editing.series import Selection, Series, is_cancelled, rules_of
from assistant.accounts.calendars.ical.entries import listed, moment_of


def retime(
    selection: Selection, entries: list[Event], wanted: Details, named: Event | None
) -> list[Event]:
    """Returns the entries that remain. `named` is the exception that was named, if one was."""
    series, before = selection.series, selection.details
    old = new = series.clock_of(entries[0])
    if not old.all_day and (wanted.zone, wanted.rule) != (before.zone, before.rule):
        new = Notation.of(wanted, series.author)
    length = new.length(wanted.start, wanted.end)
    into = None if new is old else new.zone
    shift = Shift.between(old.wall(before.start), new.wall(wanted.start), into)
    if wanted.rule != before.rule:
        earliest = min(old.wall(series.span(entries[0])[0]) + shift.by, new.wall(wanted.start))
        # What was cancelled or changed on a day was about that day, so only its time follows.
        days = (new.wall(wanted.start).date() - new.wall(before.start).date()).days
        on_its_day = Shift(shift.by - timedelta(days), shift.days - days, into)
        _move_series(series, entries, on_its_day, length, named, new)
        return _repeat_anew(series, entries, wanted, earliest, new)
    if selection.named and not selection.one:
        _check_movable(series, shift)
        _move_series(series, entries, shift, length, named, new)
    else:
        _move(series, entries[0], wanted.start, length, new)
    return entries


def ask_again(series: Series, entry: Event) -> None:
    for guest in series.guests(entry):
        guest.params.update(PARTSTAT="NEEDS-ACTION", RSVP="TRUE")


def _check_movable(series: Series, shift: Shift) -> None:
    master, clock = series.entries[0], series.clock
    start = series.span(master)[0]
    even = (repeat_rules.moves_evenly(rule, clock, start, shift) for rule in rules_of(master))
    if shift.by and ("EXRULE" in master or not all(even)):
        raise NotEditable(
            "The repeat rule of this series cannot move every occurrence by that much. "
            "Move one occurrence, or give a new rule as well."
        )


def _move(series: Series, entry: Event, start: date, length: timedelta, clock: Notation) -> None:
    """An answer was about the old time, so it is asked for again."""
    old_start, old_length = series.span(entry)
    by = clock.length(old_start, start)
    clock.set_span(entry, start, length)
    if by or length != old_length:
        move_alarms(entry, by)
        ask_again(series, entry)


def _move_series(
    series: Series,
    entries: list[Event],
    shift: Shift,
    length: timedelta,
    named: Event | None,
    new: Notation,
) -> None:
    (master, *exceptions), old = entries, series.clock
    start, old_length = series.span(master)
    for entry in exceptions:
        original, (own_start, own_length) = series.original_start(entry), series.span(entry)
        slot = old.shifted(original, shift)
        entry["RECURRENCE-ID"] = new.write(slot)
        if entry is named or (old.same(own_start, original) and own_length == old_length):
            _move(series, entry, slot, length, new)
    for name in ("EXDATE", "RDATE"):
        new.set_listed(master, name, [_shifted(it, old, shift) for it in series.listed(name)])
    moved = [repeat_rules.shifted(rule, old, shift) for rule in rules_of(master)]
    master.pop("RRULE", None)
    for rule in moved:
        master.add("RRULE", rule)
    _move(series, master, old.shifted(start, shift), length, new)


def _shifted(value: Listed, clock: Notation, shift: Shift) -> Listed:
    if isinstance(value, tuple):
        return clock.shifted(value[0], shift), value[1]
    return clock.shifted(value, shift)


def _repeat_anew(
    series: Series, entries: list[Event], wanted: Details, earliest: datetime, clock: Notation
) -> list[Event]:
    """An exception or a cancelled date stays if the series still has its day."""
    (master, *exceptions), rule = entries, vRecur.from_ical(wanted.rule)
    if "EXRULE" in master:
        raise NotEditable("This series has a rule of exceptions. Use your calendar program.")
    through = clock.wall(wanted.start)
    start = rule_dates.first_before(rule, through, earliest)
    master["RRULE"] = rule
    _move(series, master, clock.at(start), clock.length(wanted.start, wanted.end), clock)

    gaps = _walls(listed(master, "EXDATE"), clock)
    originals = _walls((moment_of(entry, "RECURRENCE-ID") for entry in exceptions), clock)
    last = max([through, *gaps, *originals])
    held = set(takewhile(lambda each: each <= last, rule_dates.dates(rule, start, clock)))
    held.update(_walls(listed(master, "RDATE"), clock))
    clock.set_listed(master, "EXDATE", [clock.at(gap) for gap in gaps if gap in held])
    kept = {at: entry for at, entry in zip(originals, exceptions, strict=True) if at in held}
    if through not in held or through in gaps or (through in kept and is_cancelled(kept[through])):
        raise NotEditable(
            f"With this rule the series would not take place on {through:%Y-%m-%d}, as it has "
            "ended by then or that day is cancelled. Give another start, or a later end."
        )
    for entry in (master, *kept.values()):
        ask_again(series, entry)
    return [master, *kept.values()]


def _walls(values: Iterable[Listed], clock: Notation) -> list[datetime]:
    return [clock.wall(start_of(value)) for value in values]
