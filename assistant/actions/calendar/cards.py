"""An event in words, for cards and letters. Whoever sent an invitation wrote its text."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo

from assistant.accounts.calendars import Event, repeat_rules
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.drafts import Message, Snapshot
from assistant.actions.cards import Fact
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.dates import describe_day, describe_span

MAX_EXCEPTIONS = 20
MAX_DESCRIPTION = 2000  # of an exception


def title_of(details: Details) -> str:
    return printable_line(details.title, MAX_LINE) or "(no title)"


def describe_when(start: date, end: date) -> str:
    """The end of an all-day event is exclusive, and a person is told its last day."""
    if isinstance(start, datetime) and isinstance(end, datetime):
        return describe_span(start, end)
    last = end - timedelta(1)
    days = describe_day(start) + (f" – {describe_day(last)}" if last > start else "")
    return f"{days}, all day"


def named(details: Details) -> str:
    when = describe_when(details.start, details.end)
    return f"“{title_of(details)}”, {when}"


def meant(event: Snapshot) -> str:
    """The event in a sentence."""
    if event.scope == "series":
        return f"the whole series “{title_of(event.details)}”"
    return named(event.details)


def facts(details: Details, zone: tzinfo, before: Details | None = None) -> Iterator[Fact]:
    old = _lines(before or details, zone)
    for label, text in _lines(details, zone).items():
        if text != old[label]:
            yield Fact(label, text or "(none)", old[label] or "(none)")
        elif text:
            yield Fact(label, text)


def scope(event: Snapshot) -> Iterator[Fact]:
    if event.organizer is not None and not event.is_own:
        yield Fact("Organizer", printable_line(event.organizer, MAX_LINE))
    if event.scope == "occurrence":
        yield Fact("Applies to", "This occurrence only")
    elif event.scope == "series":
        yield Fact("Applies to", "Every occurrence, past ones too")


def attachments(messages: Sequence[Message]) -> Iterator[Fact]:
    if any(message.has_attachments for message in messages):
        yield Fact("Attachments", "The event's attachments go with the invitation")


def exceptions(messages: Sequence[Message], zone: tzinfo) -> Iterator[str]:
    """A paragraph for each occurrence that is mailed with a text of its own."""
    changed = list(dict(each for one in messages for each in one.exceptions.items()).values())
    for details in changed[:MAX_EXCEPTIONS]:
        lines = [f"{fact.label}: {fact.text}" for fact in facts(details, zone)]
        text = printable_line(details.description, MAX_DESCRIPTION)
        yield "\n".join(filter(None, [f"The occurrence “{title_of(details)}”", *lines, text]))
    if rest := changed[MAX_EXCEPTIONS:]:
        yield f"Not shown here, but mailed with their own text too: {len(rest)} more."


def _lines(details: Details, zone: tzinfo) -> dict[str, str]:
    rule = details.rule and repeat_rules.describe(details.rule, zone)
    return {
        "When": describe_when(details.start, details.end),
        "Repeats": printable_line(rule, MAX_LINE),
        "Where": printable_line(details.location, MAX_LINE),
        "With": ", ".join(printable_line(address, 320) for address in details.attendees),
    }


def on_day(details: Details, zone: tzinfo, event_id: str = "") -> Event:
    """The event for the picture of its day."""
    start, end = map(Clock(zone).moment, (details.start, details.end))
    all_day = not isinstance(details.start, datetime)
    return Event(event_id, details.title, start, end, all_day=all_day)
