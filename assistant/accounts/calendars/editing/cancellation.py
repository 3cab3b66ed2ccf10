"""An organizer's cancellation (RFC 5546, 3.2.5), whether it comes by mail or in a file."""

from dataclasses import replace

from icalendar import Event, vInt, vText

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Author, Target
from assistant.accounts.calendars.editing import incoming, writing
from assistant.accounts.calendars.editing.comparing import Comparison
from assistant.accounts.calendars.editing.dividing import divide
from assistant.accounts.calendars.editing.records import RECEIVED, set_record, stamp_of
from assistant.accounts.calendars.editing.series import Selection, Series, clone, sequence_of
from assistant.accounts.calendars.ical.blocks import Block
from assistant.accounts.connecting import Unreadable


def cancelled(case: Comparison) -> Series:
    """The entries are marked, and none is removed, so an older invitation brings none back."""
    assert case.stored
    after = replace(case.stored, entries=[clone(entry) for entry in case.stored.entries])
    for notice in case.entries:
        if (part := case.counterpart(notice)) and case.age_of_cancellation(notice) == "open":
            part = replace(part, series=after)
            after = _ended(part, notice) if incoming.is_range(notice) else _marked(part, notice)
    return after


def _marked(part: Selection, notice: Event) -> Series:
    marked = [_noted(entry, notice) for entry in part.entries]
    for entry in marked:
        entry["STATUS"] = vText("CANCELLED")
    return part.replaced_by(marked)


def _ended(part: Selection, notice: Event) -> Series:
    """The series up to the occurrence. Raises NotEditable if it cannot be divided there."""
    series, target = part.series, Target("", "", "", part.named, and_following=True)
    version = writing.as_lines(series).to_ical().decode()
    if (earlier := divide(version, target, series.author).earlier) is None:
        return _marked(Selection(series), notice)
    head, *rest = earlier.entries
    return replace(earlier, entries=[_noted(head, notice), *map(clone, rest)])


def _noted(entry: Event, notice: Event) -> Event:
    entry = clone(entry)
    entry["SEQUENCE"] = vInt(max(sequence_of(notice), sequence_of(entry)))
    set_record(entry, RECEIVED, stamp_of(notice))
    return entry


def imported(held: Block, message: Block, author: Author) -> list[Block]:
    """The entries of an event once a file has cancelled it. A file has no sender to check."""
    try:
        case = Comparison.of(incoming.as_text(message), held.to_ical().decode(), "", author)
    except Unreadable as error:
        raise NotEditable(str(error)) from None
    ages = set(map(case.age_of_cancellation, case.entries))
    if case.message.organizer != case.organizer:
        raise NotEditable("it is a cancellation by someone other than the event's organizer")
    if "older" in ages:
        raise NotEditable("it is a cancellation that is older than the calendar's version")
    return (writing.as_lines(cancelled(case)) if "open" in ages else held).named("VEVENT")
