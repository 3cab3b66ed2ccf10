"""The free times that a draft offers for a meeting."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from assistant.dates import describe_time
from assistant.errors import Invalid, Refusal
from assistant.features.triage.entries import Entry, Meeting
from assistant.service import Service
from assistant.service.reading import free_time

OFFERED = 3
DAYS_AHEAD = 21
_FURTHEST_WISH = timedelta(days=730)


def find(service: Service, meeting: Meeting) -> list[datetime]:
    """What is free of the sender's wishes, or else a time on each of the next working days.

    Raises Refusal if the calendar cannot be read in full.
    """
    length, today = timedelta(minutes=meeting.minutes), service.now().date()
    wishes = sorted(set(_wishes(service, meeting.wishes)), key=str)
    if found := {slot for wish in wishes if (slot := _slot(service, wish, length))}:
        return sorted(found)[:OFFERED]
    first = _day(wishes[0]) if wishes else today + timedelta(days=1)
    days = (first + timedelta(days=number) for number in range(DAYS_AHEAD))
    for day in days:
        if len(found) < OFFERED and (slot := _slot(service, day, length)):
            found.add(slot)
    return sorted(found)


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


def _slot(service: Service, wish: date, length: timedelta) -> datetime | None:
    """That time if it is free. For a day, its first free time."""
    if wish.weekday() not in service.accounts.owner.hours.weekdays:
        return None
    free = free_time.on(service, _day(wish), [], length)
    if free.listing.caveat:
        raise Refusal(free.listing.caveat)
    for start, end in free.stretches:
        if not isinstance(wish, datetime):
            return service.local(start)
        if start <= wish <= end - length:
            return wish
    return None


def _day(wish: date) -> date:
    return wish.date() if isinstance(wish, datetime) else wish
