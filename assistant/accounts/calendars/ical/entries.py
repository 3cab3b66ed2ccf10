"""An entry is one VEVENT. Any of its properties may be missing, repeated or malformed."""

from datetime import UTC, date, datetime, time, timedelta
from math import prod
from typing import Any
from urllib.parse import quote, unquote

import icalendar
from dateutil.rrule import rrulestr

from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.connecting import Unreadable

MOMENTS = ("DTSTART", "DTEND", "RECURRENCE-ID", "RDATE", "EXDATE")
HOLD = "X-COUNTERSIGN-HOLD"  # it names the offer for which an entry keeps its time free
_MOST_IN_AN_HOUR = 12
# Added to a local midnight given in UTC, this reaches the right day from Hawaii to Auckland.
_TO_THE_DAY = timedelta(hours=13)


def each(value: Any) -> list[Any]:
    """icalendar gives None, one value or a list, by how often a property appears."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def first(entry: icalendar.Component, name: str) -> Any:
    """Some programs repeat a property that should appear once."""
    return next(iter(each(entry.get(name))), None)


def listed(entry: icalendar.Component, name: str) -> list[Any]:
    """The dates, times and periods of EXDATE or RDATE."""
    return [value.dt for line in each(entry.get(name)) for value in line.dts]


def moment_of(entry: icalendar.Component, name: str = "DTSTART") -> date:
    moment: date = each(entry[name])[0].dt
    return moment


def day_of(midnight: date) -> date:
    if not isinstance(midnight, datetime):
        return midnight
    return (midnight + _TO_THE_DAY if midnight.utcoffset() == timedelta() else midnight).date()


def length_at(entry: icalendar.Component, start: datetime) -> timedelta:
    """How long an occurrence lasts (RFC 5545, 3.8.5.3). `start` is in the zone of its series."""

    def utc(value: date) -> datetime:
        return in_zone(value, start.tzinfo or UTC).astimezone(UTC)

    for period in listed(entry, "RDATE"):
        if isinstance(period, tuple) and utc(period[0]) == utc(start):
            return period[1] if isinstance(period[1], timedelta) else utc(period[1]) - utc(start)
    if "DTEND" in entry:
        return utc(moment_of(entry, "DTEND")) - utc(moment_of(entry))
    duration: timedelta = next((it.dt for it in each(entry.get("DURATION"))), timedelta())
    days = timedelta(duration.days)  # these follow the wall clock, and hours do not
    return utc(start + days) - utc(start) + (duration - days)


def written_address(person: icalendar.vCalAddress) -> str:
    text = str(person).strip()
    if text.lower().startswith("mailto:"):
        return unquote(text[len("mailto:") :])
    # iCloud names its own users by a path, with the address beside it.
    return str(person.params.get("EMAIL", text))


def party_at(address: str, params: dict[str, str] | None = None) -> icalendar.vCalAddress:
    # Unescaped, the % that an address may hold would be read as naming someone else.
    escaped = quote(address, safe="@+'=!$*")
    return icalendar.vCalAddress(f"mailto:{escaped}", params=params or {})


def check_event(entry: icalendar.Component) -> None:
    """Raises Unreadable, before anything tries to expand it."""
    for name, _ in entry.errors:
        if name in (*MOMENTS, "DURATION", "RRULE"):
            raise Unreadable(f"its {name} is not valid")
    if "DTSTART" not in entry:
        raise Unreadable("it has no DTSTART")
    for name in ("DTSTART", "DTEND", "RECURRENCE-ID", "DURATION"):
        if len(each(entry.get(name))) > 1:
            raise Unreadable(f"it has more than one {name}")
    for rule in each(entry.get("RRULE")):
        check_advances(rule)
        if not _matches(rule, moment_of(entry)):
            raise Unreadable("its RRULE matches no date")


def excluding_rules(entry: icalendar.Component) -> list[icalendar.vRecur]:
    """Its EXRULEs (RFC 2445) that give any date. Raises Unreadable."""
    try:
        texts = ("".join(str(line).upper().split()) for line in each(entry.get("EXRULE")))
        rules = [icalendar.vRecur.from_ical(text) for text in texts if text]
        for rule in rules:
            check_advances(rule)
        return [rule for rule in rules if _matches(rule, moment_of(entry))]
    except (ValueError, Unreadable):
        raise Unreadable("its EXRULE is not valid, so it is not applied") from None


def check_advances(rule: icalendar.vRecur) -> None:
    """Such a rule takes minutes or for ever to expand, and every page and check would wait."""
    if any(interval < 1 for interval in rule.get("INTERVAL", ())):
        raise Unreadable("an RRULE has an INTERVAL below 1")
    in_an_hour = prod(len(rule.get(part, [0])) for part in ("BYMINUTE", "BYSECOND"))
    if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())) or in_an_hour > _MOST_IN_AN_HOUR:
        raise Unreadable("an RRULE repeats every second or minute")


def _matches(rule: icalendar.vRecur, start: date) -> bool:
    """Say whether the rule gives any date within 28 years, after which the calendar repeats.

    dateutil gives up only at the year 9999, whatever UNTIL says. So the trial starts shortly
    before then, in a year whose dates fall on the same weekdays.
    """
    moment = start if isinstance(start, datetime) else datetime.combine(start, time())
    late = moment.replace(year=9944 + (start.year - 1944) % 28, tzinfo=None)
    endless = icalendar.vRecur({k: v for k, v in rule.items() if k not in ("UNTIL", "COUNT")})
    try:
        text = endless.to_ical().decode()  # type: ignore[no-untyped-call]
        return any(rrulestr(text, dtstart=late))
    except (ValueError, TypeError):
        raise Unreadable("its RRULE is not valid") from None
