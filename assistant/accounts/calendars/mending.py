"""Saying in the standard's way what some programs mean, before a series is expanded."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

import icalendar

from assistant.accounts.calendars.checks import each, moment_of

# Added to a local midnight given in UTC, this reaches the right day from Hawaii to Auckland.
_TO_THE_DAY = timedelta(hours=13)


def mend(entries: list[icalendar.Component], zone: tzinfo | None) -> date | None:
    """Change the entries of one UID in place. Returns the start of the series, if it is there."""
    if all("RECURRENCE-ID" in entry for entry in entries):
        # Lotus Notes writes a series as a change to all of itself.
        for entry in entries[:1]:
            if "RANGE" in entry["RECURRENCE-ID"].params and {"RDATE", "RRULE"} & set(entry):
                del entry["RECURRENCE-ID"]
    first = next((moment_of(entry) for entry in entries if "RECURRENCE-ID" not in entry), None)
    for entry in entries:
        if not isinstance(entry.get("SEQUENCE"), int):
            entry.pop("SEQUENCE", None)
        for rule in each(entry.get("RRULE")):
            if "UNTIL" in rule:
                rule["UNTIL"] = [_until(rule["UNTIL"][0], entry, zone)]
        for original in each(entry.get("RECURRENCE-ID")):
            original.dt = like(first, original.dt, zone)
        if first and not isinstance(first, datetime):
            for line in (*each(entry.get("EXDATE")), *each(entry.get("RDATE"))):
                for value in line.dts:
                    value.dt = _day(value.dt)
    return first


def like(first: date | None, moment: date, zone: tzinfo | None) -> date:
    """Exchange names a day of an all-day series by its midnight, and others do the reverse."""
    if first is None:
        return moment
    if not isinstance(first, datetime):
        return _day(moment)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, first.time())
    if moment.tzinfo is None:
        return moment.replace(tzinfo=first.tzinfo or zone)
    return moment.astimezone(first.tzinfo) if first.tzinfo else moment


def _day(midnight: date) -> date:
    if not isinstance(midnight, datetime):
        return midnight
    return (midnight + _TO_THE_DAY if midnight.utcoffset() == timedelta() else midnight).date()


def _until(until: date, entry: icalendar.Component, zone: tzinfo | None) -> date:
    start = moment_of(entry)
    if not isinstance(start, datetime):
        return _day(until) if "X-MICROSOFT-CDO-ALLDAYEVENT" in entry else until
    # A day or a floating time is meant in the event's zone, but would be taken as UTC.
    last = until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))
    zone = start.tzinfo or zone
    if last.tzinfo or zone is None or last.year == date.max.year:
        return last
    return last.replace(tzinfo=zone).astimezone(UTC)
