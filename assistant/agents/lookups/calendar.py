"""Looking at the calendar."""

from datetime import datetime, time, timedelta
from typing import Annotated

from pydantic import Field

from assistant import dates, untrusted
from assistant.accounts.calendars import Event, Listing, Span
from assistant.accounts.connecting import AccountError
from assistant.actions.fields import BlankAsDefault, Names, printable_line, resolve_people
from assistant.actions.lookups import lookup, reading
from assistant.dates.spans import resolve_search_end, resolve_search_period
from assistant.errors import Invalid
from assistant.service.reading import agenda, free_time
from assistant.service.requests.turn import Turn

MAX_LISTED = 100
MAX_UPCOMING = 20
MAX_CHARACTERS = 30_000
MAX_NAMED = 10

_LONGEST = timedelta(days=agenda.MAX_DAYS)
# These say that an event is looked for, and not which.
_FILLER = {"a", "the", "my", "next", "with", "and", "meeting", "meetings", "event", "events"}


@lookup(reads="calendar")
def list_events(
    turn: Turn,
    start: Annotated[str, Field(description="A day, week, month or time."), BlankAsDefault] = "",
    end: Annotated[
        str, Field(description="Included, or a length. Omit for one period."), BlankAsDefault
    ] = "",
    query: Annotated[str, Field(description="Words or a name to find."), BlankAsDefault] = "",
) -> str:
    """List or search the person's calendar."""
    calendar = turn.service.accounts.calendar
    words, notes = _words(turn, query)
    since, until = _asked_for(turn, start, end)
    today = since.date() == turn.anchor.date() and until <= _midnight(since)
    # With no end, a search from today or a list from now is for whatever comes next.
    upcoming = not end and today and (words or since == turn.anchor)
    if upcoming:
        until = _midnight(since) + timedelta(agenda.MAX_DAYS if words else agenda.DEFAULT_DAYS)
    elif until - since > _LONGEST:
        since, until = _clamped(since, until, turn.anchor)
        notes.append(f"Only these {agenda.MAX_DAYS} days were searched. Ask again for the rest.")
    listing = calendar.between(since, until)
    events = agenda.matching(listing, words).events
    what = f" matching “{' '.join(words)}”" if words else ""
    what += f" for {_describe_period(since, until)}"
    lines = [f"Events{what}:" if events else f"No events{what}."]
    if words and not (events or upcoming):  # the days may have been guessed
        first = min(until, turn.anchor)
        events = agenda.matching(calendar.between(first, first + _LONGEST), words).events[:1]
        lines[0] += " The next one on another day:" if events else ""
    most = MAX_UPCOMING if upcoming and words else MAX_LISTED
    if shown := [f"- {_describe(event)}" for event in events[:most]]:
        lines.append(untrusted.wrapped("\n".join(shown), MAX_CHARACTERS))
    elif words:
        lines.append(
            f"Other events on those days: {len(listing.events)}. Their titles, places, notes and "
            "people were searched. For other days, give a start and an end."
        )
    if len(events) > most:
        lines.append(f"There are {len(events) - most} more. Ask for the days after these.")
    return "\n".join([*lines, *notes, *_caveat(listing)])


@lookup(reads="calendar")
def get_available_time_slots(
    turn: Turn,
    date: Annotated[str, Field(description="One day.")],
    attendees: Names = [],  # noqa: B006
    duration_minutes: Annotated[int, Field(ge=1, le=24 * 60), BlankAsDefault] = 30,
) -> str:
    """Find free time within the person's working hours."""
    accounts = turn.service.accounts
    hours = accounts.owner.hours
    with reading("date"):
        day = dates.resolve_day(date, turn.anchor)
    if day.weekday() not in hours.weekdays:
        return f"{dates.describe_day(day)} is not a working day, so no time is offered."
    with reading("attendees"):
        people = resolve_people(attendees, accounts)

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


def _asked_for(turn: Turn, start: str, end: str) -> Span:
    """With no end, a period stands for itself, and a time for the rest of its day."""
    now, hours = turn.anchor, turn.service.accounts.owner.hours
    with reading("start"):
        since, until = resolve_search_period(start or "now", now, hours)
    if end:
        with reading("end"):
            until = resolve_search_end(end, since, now, hours)
    if until < since:
        problem = f"It is before the start, {dates.describe_time(since)}."
        raise Invalid({"end": f"{problem} Give a later one, or leave it out."})
    return since, until if until > since else _midnight(since)


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment.date() + timedelta(days=1), time(), moment.tzinfo)


def _clamped(since: datetime, until: datetime, now: datetime) -> Span:
    """Of a span that is too long, the part that is nearest to today."""
    since = max(since, min(_midnight(now) - timedelta(days=1), until - _LONGEST))
    return since, min(until, since + _LONGEST)


def _words(turn: Turn, query: str) -> tuple[agenda.Words, list[str]]:
    words = [
        word for word in agenda.split(printable_line(query, 200)) if word.lower() not in _FILLER
    ]
    try:
        return agenda.with_addresses(turn.service, words), []
    except AccountError:
        note = "Names could not be looked up, so someone may be missed. Search by their address."
        return dict.fromkeys(words, ()), [note]


def _caveat(listing: Listing) -> list[str]:
    return [untrusted.wrapped(listing.caveat, 2000)] if listing.caveat else []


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
