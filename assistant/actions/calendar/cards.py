"""An event on a card. Whoever sent an invitation wrote its text."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from icalendar import Event

from assistant.accounts import calendars
from assistant.accounts.calendars.editing.clock import Clock
from assistant.accounts.calendars.editing.parties import address_of
from assistant.accounts.calendars.editing.series import Details, Series
from assistant.accounts.calendars.editing.target import Target
from assistant.accounts.calendars.editing.wording import describe_rule, describe_when
from assistant.actions.calendar.letters import title_of
from assistant.actions.cards import Fact
from assistant.actions.fields import MAX_LINE, printable_line

MAX_EXCEPTIONS = 20
MAX_DESCRIPTION = 2000  # of an exception


def named(details: Details) -> str:
    when = describe_when(details.start, details.end)
    return f"“{title_of(details)}”, {when}"


def meant(target: Target) -> str:
    """The event in a sentence."""
    if target.which and not target.one:
        return f"the whole series “{title_of(target.details)}”"
    return named(target.details)


def facts(details: Details, zone: tzinfo, before: Details | None = None) -> Iterator[Fact]:
    old = _lines(before or details, zone)
    for label, text in _lines(details, zone).items():
        if text != old[label]:
            yield Fact(label, text or "(none)", old[label] or "(none)")
        elif text:
            yield Fact(label, text)


def scope(target: Target) -> Iterator[Fact]:
    series = target.series
    if series.organizer and not series.is_own:
        yield Fact("Organizer", printable_line(address_of(series.organizer), MAX_LINE))
    if target.one:
        yield Fact("Applies to", "This occurrence only")
    elif target.which:
        yield Fact("Applies to", "Every occurrence, past ones too")


def exceptions(series: Series, entries: Sequence[Event]) -> Iterator[str]:
    """A paragraph for each of these entries that was changed on its own."""
    changed = [entry for entry in entries if "RECURRENCE-ID" in entry]
    for details in map(series.details, changed[:MAX_EXCEPTIONS]):
        lines = [f"{fact.label}: {fact.text}" for fact in facts(details, series.zone)]
        text = printable_line(details.description, MAX_DESCRIPTION)
        yield "\n".join(filter(None, [f"The occurrence “{title_of(details)}”", *lines, text]))
    if rest := changed[MAX_EXCEPTIONS:]:
        yield f"Not shown here, but mailed with their own text too: {len(rest)} more."


def _lines(details: Details, zone: tzinfo) -> dict[str, str]:
    rule = details.rule and describe_rule(details.rule, zone)
    return {
        "When": describe_when(details.start, details.end),
        "Repeats": printable_line(rule, MAX_LINE),
        "Where": printable_line(details.location, MAX_LINE),
        "With": ", ".join(printable_line(address, 320) for address in details.attendees),
    }


def on_day(details: Details, zone: ZoneInfo, event_id: str = "") -> calendars.Event:
    """The event for the picture of its day."""
    start, end = (Clock(zone).moment(t).astimezone(zone) for t in (details.start, details.end))
    all_day = not isinstance(details.start, datetime)
    return calendars.Event(event_id, details.title, start, end, all_day=all_day)
