"""From a TZID to a zone. icalendar's own look-up lets one file's definitions leak into the next."""

import re
import threading
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from functools import cache, lru_cache, partial
from io import StringIO
from zoneinfo import ZoneInfo, available_timezones

from dateutil.tz import tzical
from icalendar import vRecur
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from assistant.accounts.calendars.ical.blocks import Block, name_of
from assistant.accounts.calendars.ical.entries import check_advances
from assistant.accounts.connecting import Unreadable

_OBSERVED = ("DTSTART", "RRULE", "RDATE", "TZOFFSETFROM", "TZOFFSETTO")
_ABBREVIATION = re.compile(r"GMT|Greenwich|[A-Z]{1,2}[ES]T|(Etc/)?GMT[+-]?\d+")
# How Outlook shows a zone: (UTC+01:00) Amsterdam, Berlin, Bern
_LABEL = re.compile(r"\((?:UTC|GMT) ?(?:([+-])(\d\d?)[:.](\d\d))?\) *(.+)")


Finder = Callable[[str], tzinfo | None]


def finder(calendar: Block) -> Finder:
    """Finds each zone of this calendar once. Only the calling thread may use those zones."""
    return cache(partial(_resolve, calendar.named("VTIMEZONE")))


def _resolve(definitions: list[Block], tzid: str) -> tzinfo | None:
    """A place's IANA name goes first, as a file's copy of its rules is often partial or old.

    A name such as GMT or EST is the file's to define: Outlook means London and New York by them.
    """
    if (key := _iana().get(tzid.lower())) and not _ABBREVIATION.fullmatch(key):
        return ZoneInfo(key)
    for block in definitions:
        if block.value("TZID").strip('" ') == tzid:
            rules = "\n".join(_rules(block))
            if zone := _defined(tzid, rules, threading.get_ident()):
                return zone
    return by_name(tzid)


@lru_cache(maxsize=256)
def by_name(name: str) -> ZoneInfo | None:
    name = name.strip('" ')
    parts = name.lower().split("/")
    # Some programs put their own name in front: /mozilla.org/20050126_1/Europe/Berlin
    tails = ["/".join(parts[start:]) for start in range(max(1, len(parts) - 1))]
    for candidate in (WINDOWS_TO_OLSON.get(name, "").lower(), *tails):
        if key := _iana().get(candidate):
            return ZoneInfo(key)
    return _by_label(name)


def _by_label(label: str) -> ZoneInfo | None:
    if not (match := _LABEL.fullmatch(label)):
        return None
    sign, hours, minutes, places = match.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
    windows = re.sub(r"Time \(US (&|and) Canada\)", "Standard Time", places)
    cities = [city.strip().replace(" ", "_").lower() for city in re.split("[,:;]", places)]
    keys = [WINDOWS_TO_OLSON[windows]] if windows in WINDOWS_TO_OLSON else []
    keys += [key for city in cities for name, key in _iana().items() if name.endswith(f"/{city}")]
    for zone in map(ZoneInfo, keys):
        year = datetime.now(zone).year
        offsets = [datetime(year, month, 1, tzinfo=zone).utcoffset() for month in (1, 7)]
        if min(each or timedelta() for each in offsets) == offset:
            return zone
    return None


@cache
def _iana() -> dict[str, str]:
    return {key.lower(): key for key in sorted(available_timezones() - {"localtime"})}


def _rules(zone: Block) -> list[str]:
    """Only what dateutil needs, as it rejects any property or parameter that it does not know."""
    lines: list[str] = []
    for observance in (*zone.named("STANDARD"), *zone.named("DAYLIGHT")):
        needed = [line for line in observance.lines if name_of(line) in _OBSERVED]
        bare = [f"{name_of(line)}:{line.partition(':')[2].strip()}" for line in needed]
        # A time in a zone that has no name would be taken for a floating one.
        lines += Block(observance.name, [*bare, f"TZNAME:{observance.name}"]).unfolded()
    return lines


@lru_cache(maxsize=256)
def _defined(tzid: str, rules: str, _thread: int) -> tzinfo | None:
    """One for each thread: dateutil's cached rules can deadlock when threads share them."""
    try:
        for text in re.findall("^RRULE:(.*)", rules, re.MULTILINE):
            rule = vRecur.from_ical(text)
            check_advances(rule)
            if rule.get("FREQ") != ["YEARLY"]:
                return None
        # Outlook starts its rules in 1601, and dateutil walks through them at every look-up.
        rules = rules.replace("DTSTART:1601", "DTSTART:1970")
        text = f"BEGIN:VTIMEZONE\nTZID:{tzid}\n{rules}\nEND:VTIMEZONE"
        zone = tzical(StringIO(text)).get()
        datetime.now(zone)
    except (Unreadable, ValueError, TypeError, IndexError, OverflowError):
        return None
    return zone
