"""Looking at the calendar."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Annotated

from pydantic import Field

from assistant import dates, untrusted
from assistant.accounts import Accounts, calendar_mail
from assistant.accounts.calendar_mail import Waiting
from assistant.accounts.calendars import CalendarInfo, Event, Listing, Span
from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts.names import name_words
from assistant.accounts.missing import left_out
from assistant.actions.fields import BlankAsDefault, printable_line
from assistant.actions.lookups import lookup, reading
from assistant.agents.lookups import calendar_words
from assistant.dates.spans import resolve_search_end, resolve_search_period
from assistant.errors import Invalid
from assistant.service.delegates import sources
from assistant.service.reading import agenda
from assistant.service.requests.turn import Turn

MAX_LISTED = 100
MAX_UPCOMING = 20
MAX_CHARACTERS = 30_000

_LONGEST = timedelta(days=agenda.MAX_DAYS)
# These say that an event is looked for, and not which.
_FILLER = {"a", "the", "my", "next", "with", "and", "meeting", "meetings", "event", "events"}
_CALENDAR_FILLER = {"the", "my", "our", "calendar"}


@lookup(reads="calendar")
def list_events(
    turn: Turn,
    start: Annotated[str, Field(description="A day, week, month or time."), BlankAsDefault] = "",
    end: Annotated[
        str, Field(description="Included, or a length. Omit for one period."), BlankAsDefault
    ] = "",
    query: Annotated[str, Field(description="Words or a name to find."), BlankAsDefault] = "",
    calendar: Annotated[str, Field(description="Only if one is named."), BlankAsDefault] = "",
) -> str:
    """List or search the person's calendar. A guest with no answer shown has given none."""
    accounts = turn.service.accounts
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
    with accounts.calendar.one_look():
        calendars = accounts.calendar.calendars()
        only = _calendars_named(calendar, calendars, accounts) if calendar else []
        listing = _within(accounts.calendar.between(since, until), only)
    waiting = calendar_mail.waiting(accounts, turn.service.now())
    asking = [
        (item, event)
        for item, event in waiting.between(since, until)
        if item.asks_for_time and agenda.matching(Listing((event,)), words).events
    ]
    events = agenda.matching(listing, words).events
    what = f" matching “{' '.join(words)}”" if words else ""
    named = ", ".join(f"“{printable_line(each, 100)}”" for each in only)
    what += f" in the calendar{'s' * (len(only) > 1)} {named}" if only else ""
    what += f" for {calendar_words.describe_period(since, until)}"
    what += ", in the accounts that could be read" if left_out("calendar") and not only else ""
    lines = [f"Events{what}:" if events else f"No events{what}."]
    if words and not (events or upcoming):  # the days may have been guessed
        first = min(until, turn.anchor)
        year = _within(accounts.calendar.between(first, first + _LONGEST), only)
        events = agenda.matching(year, words).events[:1]
        lines[0] += " The next one on another day:" if events else ""
    most = MAX_UPCOMING if upcoming and words else MAX_LISTED
    several = len(only or calendars) > 1 or accounts.several
    shown, told = _described(events[:most], waiting, accounts, with_calendar=several)
    turn.note_sources(sources.of_events(accounts, events[:most]))
    turn.note_sources(sources.of_unreadable(listing))
    mailed = [it.mail for it in waiting.items if it.id in told] + [it.mail for it, _ in asking]
    turn.note_sources(sources.of_mails(turn.service, mailed))
    if shown:
        lines.append(untrusted.wrapped("\n".join(shown), MAX_CHARACTERS))
    elif words:
        lines.append(
            f"Other events on those days: {len(listing.events)}. Their titles, places, notes and "
            "people were searched. For other days, give a start and an end."
        )
    if len(events) > most:
        lines.append(f"There are {len(events) - most} more. Ask for the days after these.")
    lines += calendar_words.mailed((pair for pair in asking if pair[0].id not in told), accounts)
    lines += [calendar_words.HOW_TO_ANSWER] * bool(asking or told)
    return "\n".join([*lines, *notes, *calendar_words.caveats(listing, waiting)])


def _within(listing: Listing, only: Sequence[str]) -> Listing:
    """`only` holds the names of the calendars that are meant, and is empty for all of them."""
    if not only:
        return listing
    copies = ([it for it in event.with_copies if it.calendar in only] for event in listing.events)
    return replace(listing, events=tuple(found[0] for found in copies if found))


def _described(
    events: Sequence[Event], waiting: Waiting, accounts: Accounts, *, with_calendar: bool
) -> tuple[list[str], set[str]]:
    """The lines, and the ids of the mails among them. A series' mail stands by its first event."""
    lines: list[str] = []
    told: set[str] = set()
    for event in events:
        new = [item for item in waiting.about(event) if item.id not in told]
        told.update(item.id for item in new)
        line = calendar_words.describe(event, accounts, with_calendar=with_calendar)
        lines += [f"- {line}", *calendar_words.beside(new)]
    return lines, told


def _asked_for(turn: Turn, start: str, end: str) -> Span:
    """With no end, a period stands for itself, and a time for the rest of its day."""
    now, hours = turn.anchor, turn.service.accounts.owner.hours
    with reading("end"):
        zone = dates.zone_in(end)
    with reading("start"):
        zone = dates.zone_in(start) or zone  # one that is named once holds for both
        since, until = resolve_search_period(dates.with_zone(start or "now", zone), now, hours)
    if end:
        with reading("end"):
            until = resolve_search_end(dates.with_zone(end, zone), since, now, hours)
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


def _calendars_named(name: str, calendars: Sequence[CalendarInfo], accounts: Accounts) -> list[str]:
    """One by its name, all of an account by that name, or else one by a word that only it has."""
    names, wanted = [each.name for each in calendars], name_words(name) - _CALENDAR_FILLER
    exact = [each for each in names if each.casefold() == name.strip().casefold()]
    if not exact and (away := left_out("calendar")):
        raise away[0].error  # it may be one of that account's
    found = exact or [each for each in names if wanted and wanted <= name_words(each)]
    of_account = [
        it.name for it in calendars if accounts.several and wanted == name_words(it.account)
    ]
    if of_account:
        return list(dict.fromkeys([*exact, *of_account]))
    if len(found) != 1:
        known = ", ".join(printable_line(each, 100) for each in names)
        raise Invalid({"calendar": f"That names no one calendar. Leave it out, or use: {known}."})
    return found
