"""How long an occurrence lasts (RFC 5545, 3.8.5.3). Reading and editing both go by this."""

from datetime import UTC, date, datetime, timedelta

import icalendar

from assistant.accounts.calendars.checks import each, moment_of
from assistant.accounts.calendars.events import in_zone


def length_at(entry: icalendar.Component, start: datetime) -> timedelta:
    """The time that passes. `start` is in the zone by whose clock the entry repeats."""

    def utc(value: date) -> datetime:
        return in_zone(value, start.tzinfo or UTC).astimezone(UTC)

    for period in (value.dt for line in each(entry.get("RDATE")) for value in line.dts):
        if isinstance(period, tuple) and utc(period[0]) == utc(start):
            return period[1] if isinstance(period[1], timedelta) else utc(period[1]) - utc(start)
    if "DTEND" in entry:
        return utc(moment_of(entry, "DTEND")) - utc(moment_of(entry))
    duration: timedelta = next((it.dt for it in each(entry.get("DURATION"))), timedelta())
    days = timedelta(duration.days)  # these follow the wall clock, and hours do not
    return utc(start + days) - utc(start) + (duration - days)
