"""An organizer's cancellation (RFC 5546, 3.2.5), whether it comes by mail or in a file."""

from dataclasses import replace

from icalendar import vInt, vText

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.editing import incoming, writing
from assistant.accounts.calendars.editing.comparing import RECEIVED, Comparison
from assistant.accounts.calendars.editing.series import Series, clone, sequence_of
from assistant.accounts.calendars.ical.blocks import Block
from assistant.accounts.calendars.ical.entries import first
from assistant.accounts.connecting import Unreadable


def cancelled(case: Comparison) -> Series:
    """The entries are marked, and none is removed, so an older invitation brings none back."""
    assert case.stored
    after = replace(case.stored, entries=[clone(entry) for entry in case.stored.entries])
    for notice in case.entries:
        if (part := case.counterpart(notice)) and case.age_of_cancellation(notice) == "open":
            part = replace(part, series=after)
            marked = [clone(entry) for entry in part.entries]
            for entry in marked:
                entry["STATUS"] = vText("CANCELLED")
                entry["SEQUENCE"] = vInt(max(sequence_of(notice), sequence_of(entry)))
                entry[RECEIVED] = vText(incoming.stamp_of(notice))
            after = part.replaced_by(marked)
    return after


def covers_a_range(case: Comparison) -> bool:
    return any(
        "RANGE" in first(it, "RECURRENCE-ID").params for it in case.message.series.exceptions
    )


def imported(held: Block, message: Block, author: Author) -> list[Block]:
    """The entries of an event once a file has cancelled it. A file has no sender to check."""
    try:
        case = Comparison.of(incoming.as_text(message), held.to_ical().decode(), "", author)
    except Unreadable as error:
        raise NotEditable(str(error)) from None
    ages = set(map(case.age_of_cancellation, case.entries))
    if case.message.organizer != case.organizer:
        raise NotEditable("it is a cancellation by someone other than the event's organizer")
    if covers_a_range(case):
        raise NotEditable("it cancels a range of occurrences")
    if "older" in ages:
        raise NotEditable("it is a cancellation that is older than the calendar's version")
    return (writing.as_lines(cancelled(case)) if "open" in ages else held).named("VEVENT")
