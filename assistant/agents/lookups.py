"""The tools that only read, and so need no decision."""

from datetime import datetime, time, timedelta
from typing import Annotated

from langchain_core.tools import tool
from pydantic import Field

from assistant import dates
from assistant.accounts.calendars import Event
from assistant.accounts.calendars.free_time import gaps
from assistant.agents.gate import current_turn
from assistant.errors import Invalid
from assistant.service.agenda import MAX_DAYS

MAX_LISTED = 100

_WHEN = "The person's own words, or ISO 8601."


@tool
def list_events(
    start: Annotated[str, Field(description=_WHEN)],
    end: Annotated[str, Field(description=f"{_WHEN} A day or a week is included whole.")],
) -> str:
    """List the events on the person's calendar from start to end."""
    turn = current_turn()
    since = dates.resolve_period(start, turn.anchor)[0]
    until = dates.resolve_period(end, turn.anchor)[1]
    if not timedelta() < until - since <= timedelta(days=MAX_DAYS):
        raise Invalid({"end": f"It must come after the start, by at most {MAX_DAYS} days."})
    listing = turn.service.accounts.calendar.between(since, until)
    period = _describe_period(since, until)
    lines = [f"Events for {period}:" if listing.events else f"No events for {period}."]
    lines += [f"- {_describe(event)}" for event in listing.events[:MAX_LISTED]]
    if len(listing.events) > MAX_LISTED:
        lines.append(f"There are {len(listing.events) - MAX_LISTED} more. Ask for fewer days.")
    return "\n".join(filter(None, [*lines, listing.caveat]))


@tool
def get_available_time_slots(
    attendees: Annotated[list[str], Field(description="Mail addresses. It may be empty.")],
    date: Annotated[str, Field(description=f"One day. {_WHEN}")],
    duration_minutes: Annotated[int, Field(gt=0, le=24 * 60)],
) -> str:
    """Find the free stretches of one day, within the person's working hours."""
    turn = current_turn()
    accounts = turn.service.accounts
    owner, hours = accounts.owner, accounts.owner.hours
    day = dates.resolve_day(date, turn.anchor)
    if day.weekday() not in hours.weekdays:
        return f"{dates.describe_day(day)} is not a working day, so no time is offered."

    opens = datetime.combine(day, hours.start, owner.zone)
    closes = datetime.combine(day, hours.end, owner.zone)
    listing = accounts.calendar.between(opens, closes)
    earliest = max(opens, _next_quarter(turn.service.now()))
    free = gaps(listing.events, earliest, closes, timedelta(minutes=duration_minutes))
    stretches = ", ".join(f"{start:%H:%M}–{end:%H:%M}" for start, end in free)
    lines = [
        f"Free for {duration_minutes} minutes or more on {dates.describe_day(day)}, within "
        f"working hours ({opens:%H:%M}–{closes:%H:%M}): {stretches or 'no time is left'}."
    ]
    if unseen := [person for person in attendees if not owner.has_address(person)]:
        lines.append(f"Could not see the calendar of {', '.join(unseen)}, who may be busy then.")
    return "\n".join(filter(None, [*lines, listing.caveat]))


def _next_quarter(moment: datetime) -> datetime:
    hour = moment.replace(minute=0, second=0, microsecond=0)
    return moment + (hour - moment) % timedelta(minutes=15)


def _describe_period(start: datetime, end: datetime) -> str:
    if not (start.time() == end.time() == time() and start < end):
        return dates.describe_span(start, end)
    first_and_last = dict.fromkeys([start.date(), end.date() - timedelta(days=1)])
    return " to ".join(map(dates.describe_day, first_and_last))


def _describe(event: Event) -> str:
    when = _describe_period(event.start, event.end) + (", all day" if event.all_day else "")
    where = f", at {event.location}" if event.location else ""
    who = f", with {', '.join(event.attendees)}" if event.attendees else ""
    return " ".join(f"{when}: {event.title}{where}{who}".split())
