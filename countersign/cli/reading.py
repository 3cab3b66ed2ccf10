"""Commands that only show things."""

from datetime import date, datetime
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui.schemas import accounts
from assistant import dates
from assistant.errors import checking
from assistant.service.reading import agenda as calendar
from assistant.service.reading import health, queries
from assistant.service.requests.outcome import outcome
from countersign.cli.terminal import AsJson, open_app, quoted, say, say_json, show, show_cards


class Status(BaseModel):
    worker_alive: bool
    waiting: int


def status(as_json: AsJson = False) -> None:
    """Say whether a worker is running. If none is, the exit status is 1."""
    service = open_app().service
    alive, waiting = health.worker_is_alive(service), queries.waiting_count(service)
    text = f"{'A' if alive else 'No'} worker is running.\nWaiting for you: {waiting}"
    show(Status(worker_alive=alive, waiting=waiting), text, as_json)
    raise typer.Exit(0 if alive else 1)


def pending(as_json: AsJson = False) -> None:
    """Show what waits for you, oldest first. With --json, only the actions."""
    service = open_app().service
    limit = queries.waiting_count(service) + 1
    page = queries.waiting(service, limit=limit)
    failed = [] if as_json else queries.failed(service, limit)
    for request in reversed(failed):
        say(f"Request {request.id} (failed)\n{quoted(request.text)}\n  {outcome(request)}")
        say(f"  It failed:\n{quoted(request.error or '')}")
        say("  ! Retry or dismiss it on the queue page, or go on with:")
        say(f"    countersign ask --thread {request.thread_id} ...\n")
    if page.items or not failed:
        show_cards(service, page.items[::-1], "Nothing waits for you.", as_json)


def agenda(
    start: Annotated[str, typer.Option(help="The first day: a date or a phrase.")] = "today",
    end: Annotated[
        str | None, typer.Option(help="The day after the last. A week later if left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the calendar."""
    service = open_app().service
    now = service.now()
    first, after = calendar.period(
        service, _day("start", start, now), _day("end", end, now) if end else None
    )
    listing = calendar.events(service, first, after)
    if listing.caveat:
        say(listing.caveat, err=True)
    if as_json:
        say_json(accounts.EventList.of(listing))
        return
    for day, events in calendar.by_day(listing, first, after):
        say(dates.describe_day(day))
        for event in events:
            details = ", ".join(filter(None, [event.title, event.location, *event.attendees]))
            say(f"  {calendar.hours(event, day):<13}{' '.join(details.split())}")
    if not listing.events:
        say(f"No events from {dates.describe_day(first)} until {dates.describe_day(after)}.")


def _day(option: str, phrase: str, now: datetime) -> date:
    with checking(f"--{option}"):
        return dates.resolve_period(phrase, now)[0].date()
