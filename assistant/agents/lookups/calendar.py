"""Looking at the calendar."""

from datetime import datetime, time, timedelta
from typing import Annotated

from langchain_core.tools import tool
from pydantic import Field

from assistant import dates
from assistant.accounts.calendars import Event, Listing
from assistant.actions.fields import PEOPLE_HINT, printable_line, resolve_people
from assistant.agents import untrusted
from assistant.agents.gate import current_turn
from assistant.errors import Invalid
from assistant.service import agenda, free_time

MAX_LISTED = 100
MAX_CHARACTERS = 30_000
MAX_NAMED = 10

_WHEN = "The person's own words, or ISO 8601."


@tool
def list_events(
    start: Annotated[str, Field(description=_WHEN)],
    end: Annotated[str, Field(description=f"{_WHEN} A day or a week is included whole.")],
    query: Annotated[str | None, Field(description="Only events with all these words.")] = None,
) -> str:
    """List or search the events on the person's calendar from start to end."""
    turn = current_turn()
    since = dates.resolve_period(start, turn.anchor)[0]
    until = dates.resolve_period(end, turn.anchor)[1]
    if not timedelta() < until - since <= timedelta(days=agenda.MAX_DAYS):
        raise Invalid({"end": f"It must come after the start, by at most {agenda.MAX_DAYS} days."})
    listing = agenda.matching(turn.service.accounts.calendar.between(since, until), query or "")
    period = _describe_period(since, until)
    lines = [f"Events for {period}:" if listing.events else f"No events for {period}."]
    if shown := [f"- {_describe(event)}" for event in listing.events[:MAX_LISTED]]:
        lines.append(untrusted.marked("\n".join(shown), MAX_CHARACTERS))
    if len(listing.events) > MAX_LISTED:
        lines.append(f"There are {len(listing.events) - MAX_LISTED} more. Ask for fewer days.")
    return "\n".join([*lines, *_caveat(listing)])


@tool
def get_available_time_slots(
    attendees: Annotated[list[str], Field(description=f"{PEOPLE_HINT} It may be empty.")],
    date: Annotated[str, Field(description=f"One day. {_WHEN}")],
    duration_minutes: Annotated[int, Field(gt=0, le=24 * 60)],
) -> str:
    """Find the free stretches of one day, within the person's working hours."""
    turn = current_turn()
    accounts = turn.service.accounts
    hours = accounts.owner.hours
    day = dates.resolve_day(date, turn.anchor)
    if day.weekday() not in hours.weekdays:
        return f"{dates.describe_day(day)} is not a working day, so no time is offered."
    try:
        people = resolve_people(attendees, accounts)
    except ValueError as error:
        raise Invalid({"attendees": str(error)}) from None

    free = free_time.on(turn.service, day, people, timedelta(minutes=duration_minutes))
    stretches = ", ".join(f"{start:%H:%M}–{end:%H:%M}" for start, end in free.stretches)
    lines = [
        f"Free for {duration_minutes} minutes or more on {dates.describe_day(day)}, within "
        f"working hours ({hours.start:%H:%M}–{hours.end:%H:%M}): {stretches or 'no time is left'}."
    ]
    if free.seen:
        lines.append(f"This takes in the busy times of {', '.join(free.seen)}.")
    if free.unseen:
        names = ", ".join(free.unseen)
        lines.append(f"Could not see the calendar of {names}, who may be busy then.")
    return "\n".join([*lines, *_caveat(free.listing)])


def _caveat(listing: Listing) -> list[str]:
    return [untrusted.marked(listing.caveat, 2000)] if listing.caveat else []


def _describe_period(start: datetime, end: datetime) -> str:
    if not (start.time() == end.time() == time() and start < end):
        return dates.describe_span(start, end)
    first_and_last = dict.fromkeys([start.date(), end.date() - timedelta(days=1)])
    return " to ".join(map(dates.describe_day, first_and_last))


def _describe(event: Event) -> str:
    when = _describe_period(event.start, event.end) + (", all day" if event.all_day else "")
    more = len(event.attendees) - MAX_NAMED
    who = ", ".join(event.attendees[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
    parts = [
        printable_line(event.title, 200),
        event.location and f"at {printable_line(event.location, 200)}",
        who and f"with {printable_line(who, 500)}",
        "repeats" if event.recurring else "",
        event.answer and event.organizer and f"organised by {printable_line(event.organizer, 100)}",
        event.answer and f"your answer: {printable_line(event.answer, 20)}",
        event.description and f"notes: {printable_line(event.description, 300)}",
    ]
    return f"{when}: {', '.join(filter(None, parts))} [{event.id}]"
