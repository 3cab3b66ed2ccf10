"""When the owner, and whoever else can be seen, is free."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from assistant.accounts.calendars import Listing, Span
from assistant.accounts.calendars.free_time import gaps
from assistant.accounts.connecting import AccountError
from assistant.service import Service


@dataclass(frozen=True)
class FreeTime:
    stretches: list[Span]
    seen: list[str]  # the people whose busy times the server gave
    unseen: list[str]
    listing: Listing  # the owner's own events, for its caveat


def on(service: Service, day: date, people: Sequence[str], length: timedelta) -> FreeTime:
    """Within working hours, not in the past, and with the buffer clear of the owner's events."""
    calendar, owner = service.accounts.calendar, service.accounts.owner
    hours = owner.hours
    opens = datetime.combine(day, hours.start, owner.zone)
    closes = datetime.combine(day, hours.end, owner.zone)
    listing = calendar.between(opens - hours.buffer, closes + hours.buffer)
    others = [person for person in people if not owner.has_address(person)]
    try:
        theirs = calendar.busy_times(others, opens, closes) if others else {}
    except AccountError:
        theirs = {}  # they are then named as unseen
    earliest = max(opens, _next_quarter(service.now()))
    also_busy = [span for spans in theirs.values() for span in spans]
    return FreeTime(
        stretches=list(gaps(listing.events, earliest, closes, length, hours.buffer, also_busy)),
        seen=[person for person in others if person in theirs],
        unseen=[person for person in others if person not in theirs],
        listing=listing,
    )


def _next_quarter(moment: datetime) -> datetime:
    hour = moment.replace(minute=0, second=0, microsecond=0)
    return moment + (hour - moment) % timedelta(minutes=15)
