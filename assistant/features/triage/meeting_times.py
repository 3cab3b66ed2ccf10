"""The free times that a draft offers for a meeting."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import sqlalchemy as sa

from assistant.accounts.calendars import Span
from assistant.accounts.calendars.free_time import gaps
from assistant.dates import describe_time
from assistant.errors import Invalid, Refusal
from assistant.features.triage import entries
from assistant.features.triage.entries import Entry, Meeting
from assistant.ledger.tables import actions
from assistant.service import Service
from assistant.service.reading import free_time

OFFERED = 3
DAYS_AHEAD = 21
KEPT_FOR = timedelta(days=7)  # how long a time that was sent is offered to nobody else
_FURTHEST_WISH = timedelta(days=730)


def find(service: Service, meeting: Meeting, correspondent: str) -> list[datetime]:
    """What is free of the sender's wishes, or else a time on each of the next working days.

    Raises Refusal if the calendar cannot be read in full.
    """
    length, today = timedelta(minutes=meeting.minutes), service.now().date()
    taken = _offered_to_others(service, correspondent)
    wishes = sorted(set(_wishes(service, meeting.wishes)), key=str)
    if found := {slot for wish in wishes if (slot := _slot(service, wish, length, taken))}:
        return sorted(found)[:OFFERED]
    first = _day(wishes[0]) if wishes else today + timedelta(days=1)
    days = (first + timedelta(days=number) for number in range(DAYS_AHEAD))
    for day in days:
        if len(found) < OFFERED and (slot := _slot(service, day, length, taken)):
            found.add(slot)
    return sorted(found)


def _offered_to_others(service: Service, correspondent: str) -> list[Span]:
    """The times in the drafts that are open, and in those that were sent lately."""
    with service.ledger.read() as tx:
        lately = sa.select(actions.c.request_id).where(actions.c.updated_at > tx.now - KEPT_FOR)
        with_times = entries.table.c.meeting.is_not(None)
        offering = entries.oldest(tx, with_times, entries.WITH_OPEN_DRAFT)
        recent = entries.oldest(tx, with_times, entries.table.c.request_id.in_(lately))
        replies = tx.actions.of_requests(*(entry.request_id or "" for entry in recent))
    out = {each.request_id for each in replies if each.begun or each.needs_person}
    offering += [entry for entry in recent if entry.request_id in out]
    buffer = service.accounts.owner.hours.buffer
    return [
        (start - buffer, start + timedelta(minutes=entry.meeting.minutes) + buffer)
        for entry in offering
        if entry.meeting and entry.correspondent != correspondent
        for start in map(datetime.fromisoformat, entry.slots or ())
    ]


def check_offered(service: Service, entry: Entry, body: str) -> None:
    """Raises Invalid if the draft leaves out a slot."""
    slots = [service.local(datetime.fromisoformat(each)) for each in entry.slots or ()]
    if missing := [slot for slot in slots if not _names(body, slot)]:
        times = "; ".join(map(describe_time, missing))
        raise Invalid({"body": f"It must offer these times, in these digits: {times}."})


def _names(body: str, slot: datetime) -> bool:
    """By its digits, so that the reply can be in any language."""
    hours = f"0?{slot.hour}|{slot.hour % 12 or 12}"
    patterns = (rf"(?<![\d:])0?{slot.day}(?![\d:])", rf"(?<!\d)({hours})[:.h]{slot:%M}(?!\d)")
    return all(re.search(pattern, body) for pattern in patterns)


def _wishes(service: Service, texts: Sequence[str]) -> Iterator[date]:
    now = service.now()
    for text in texts:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text.strip())
            moment = service.local(moment) if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
            if now.date() <= moment.date() <= now.date() + _FURTHEST_WISH:
                yield moment if ":" in text else moment.date()


def _slot(
    service: Service, wish: date, length: timedelta, taken: Sequence[Span]
) -> datetime | None:
    """That time if it is free. For a day, its first free time."""
    if wish.weekday() not in service.accounts.owner.hours.weekdays:
        return None
    free = free_time.on(service, _day(wish), [], length)
    if free.listing.caveat:
        raise Refusal(free.listing.caveat)
    left = (gap for span in free.stretches for gap in gaps((), *span, length, also_busy=taken))
    for start, end in left:
        if not isinstance(wish, datetime):
            return service.local(start)
        if start <= wish <= end - length:
            return wish
    return None


def _day(wish: date) -> date:
    return wish.date() if isinstance(wish, datetime) else wish
