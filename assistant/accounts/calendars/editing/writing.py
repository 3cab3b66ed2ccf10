"""Entries as a calendar that stands alone, with a definition of each zone that they name."""

from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event, Timezone

from assistant.accounts.calendars.checks import MOMENTS, each

_YEARS_DEFINED = 30  # after which a reader goes by the zone's name


def calendar_of(entries: Sequence[Event], source: Calendar) -> Calendar:
    calendar = Calendar()
    calendar.add("VERSION", "2.0")
    calendar.add("PRODID", "-//Countersign//EN")
    if "X-WR-TIMEZONE" in source:
        calendar["X-WR-TIMEZONE"] = source["X-WR-TIMEZONE"]
    defined = {str(zone.get("TZID")).strip('" '): zone for zone in source.timezones}
    for tzid, moment in _zoned(entries).items():
        if tzid in defined:
            calendar.add_component(defined[tzid])
        elif isinstance(moment.tzinfo, ZoneInfo):
            years = (max(moment.year - 1, 1970), max(moment.year, 2025) + _YEARS_DEFINED)
            first, last = (date(min(year, 9000), 1, 1) for year in years)
            calendar.add_component(Timezone.from_tzinfo(moment.tzinfo, tzid, first, last))
    calendar.subcomponents += entries
    return calendar


def _zoned(entries: Sequence[Event]) -> dict[str, datetime]:
    """The first time that is given in each zone."""
    found: dict[str, datetime] = {}
    for value in (it for entry in entries for name in MOMENTS for it in each(entry.get(name))):
        moment = value.dts[0].dt
        if (tzid := value.params.get("TZID")) and isinstance(moment, datetime):
            found.setdefault(tzid, moment)
    return found
