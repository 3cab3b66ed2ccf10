"""Warnings about the time that an event is to take."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

from assistant.accounts import Accounts
from assistant.accounts.calendars import Event, Span
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.calendars.ids import EventId
from assistant.actions.calendar import cards
from assistant.dates import describe_span
from assistant.ledger.records import Caution
from assistant.owner import Owner

MAX_CLASHES = 20
LONGEST_USUAL = timedelta(hours=12)
STRETCH = timedelta(weeks=26)  # of a series, which may have no end


def clashes(
    accounts: Accounts,
    wanted: Details,
    series: Draft | None,
    event_id: str = "",
    *,
    ignoring: Callable[[Event], bool] = lambda event: False,
) -> list[Caution]:
    """`series` is given unless a single occurrence is meant. `event_id` is no clash."""
    clock = Clock(accounts.owner.zone)
    start = clock.moment(wanted.start)
    spans = [(start, clock.moment(wanted.end))]
    if series:
        spans += series.occurrences(accounts.owner, start, start + STRETCH)
    listing = accounts.calendar.between(start, max(end for _, end in spans), fresh=True)
    messages = [
        f"Clashes with {_named(event)}."
        for event in listing.events
        if event.busy
        and not ignoring(event)
        and not _is_itself(event.id, event_id, whole_series=series is not None)
        and any(_overlaps(event, span) for span in spans)
    ]
    if len(messages) > MAX_CLASHES:
        messages[MAX_CLASHES:] = [f"Clashes with {len(messages) - MAX_CLASHES} more."]
    warnings = [Caution("clash", message) for message in messages]
    if listing.caveat:
        warnings.append(Caution("calendar_unreadable", listing.caveat))
    return warnings


def length(wanted: Details) -> list[Caution]:
    """The usual cause is a start that was moved while the end stayed."""
    start, end = wanted.start, wanted.end
    if isinstance(start, datetime) and isinstance(end, datetime) and end - start > LONGEST_USUAL:
        span = describe_span(start, end)
        return [Caution("long", f"This is unusually long: {span}. Check the end.")]
    return []


def past(start: date, now: datetime) -> list[Caution]:
    if isinstance(start, datetime):
        gone = start.timestamp() < now.timestamp()
    else:
        gone = start < now.date()
    return [Caution("past", "This event starts in the past.")] if gone else []


def outside_hours(event: Details, owner: Owner) -> list[Caution]:
    if not (isinstance(event.start, datetime) and isinstance(event.end, datetime)):
        return []
    start, end = event.start.astimezone(owner.zone), event.end.astimezone(owner.zone)
    hours = owner.hours
    opens, closes = (datetime.combine(start, at, owner.zone) for at in (hours.start, hours.end))
    if start.weekday() not in hours.weekdays:
        return [Caution("outside_hours", f"This is on a {start:%A}, which is not a working day.")]
    message = f"This is outside your working hours, {opens:%H:%M} to {closes:%H:%M}."
    return [Caution("outside_hours", message)] * (start < opens or end > closes)


def _is_itself(found: str, own: str, *, whole_series: bool) -> bool:
    one, other = EventId.read(found), EventId.read(own)
    if one is None or other is None or one.key != other.key:
        return False
    return whole_series or one.original == other.original


def _overlaps(event: Event, span: Span) -> bool:
    start, end = (moment.timestamp() for moment in span)
    return event.start.timestamp() < end and start < event.end.timestamp()


def _named(event: Event) -> str:
    start, end = (each.date() if event.all_day else each for each in (event.start, event.end))
    return cards.named(Details(event.title, start, end))
