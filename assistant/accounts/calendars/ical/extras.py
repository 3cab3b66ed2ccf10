"""What an entry says of its call, its alarms and its guests, in each program's own way."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import icalendar

from assistant.accounts.calendars import Reply
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.ical import zones
from assistant.accounts.calendars.ical.entries import each, first, length_at, written_address

# The properties that hold nothing but the link of a call.
LINKS = (
    "CONFERENCE",
    "X-GOOGLE-CONFERENCE",
    "X-MICROSOFT-SKYPETEAMSMEETINGURL",
    "X-MICROSOFT-ONLINEMEETINGEXTERNALLINK",
)
_URL = re.compile(r"https?://[^\s<>\"'\\]{1,2000}", re.IGNORECASE)
# In a text, only these hosts and paths are taken for a call.
_CALL = re.compile(
    r"([\w-]+\.)*(zoom\.us/(j|my|w)/|meet\.google\.com/\w|teams\.(microsoft|live)\.com/"
    r"(l/meetup-join|meet)/|webex\.com/(meet/|join/|.*/j\.php)|meet\.jit\.si/.|whereby\.com/."
    r"|facetime\.apple\.com/join|meeting\.tencent\.com/dm/)",
    re.IGNORECASE,
)
_REPLIES: dict[str, Reply] = {
    "ACCEPTED": "accepted",
    "DECLINED": "declined",
    "TENTATIVE": "tentative",
}
_MINUTE = timedelta(minutes=1)


def link_of(entry: icalendar.Component) -> str:
    """Only in http or https, since a page makes a link of it."""
    for name in LINKS:
        for value in each(entry.get(name)):
            if urls := _urls(re.sub(r"\\([,;])", r"\1", str(value).strip()))[:1]:
                return urls[0]
    texts = (str(first(entry, name) or "") for name in ("LOCATION", "URL", "DESCRIPTION"))
    calls = (url for text in texts for url in _urls(text) if _CALL.match(url.partition("://")[2]))
    return next(calls, "")


def _urls(text: str) -> list[str]:
    found = []
    for url in (it.rstrip(".,;)]") for it in _URL.findall(text)):
        with suppress(ValueError):
            if url.isprintable() and urlsplit(url).hostname:
                found.append(url)
    return found


def reminders_of(entry: icalendar.Component, start: datetime) -> tuple[int, ...]:
    """In minutes before `start`, which is the entry's own. Alarms that ring later are left out."""
    leads = (_lead(alarm, entry, start) for alarm in entry.subcomponents if alarm.name == "VALARM")
    return tuple(sorted({it // _MINUTE for it in leads if it is not None and it >= timedelta()}))


def trigger_of(alarm: icalendar.Component) -> datetime | timedelta | None:
    """A fixed time or a distance from the entry. None if it never rings, or cannot be read."""
    trigger = first(alarm, "TRIGGER")
    # Apple writes an alarm that does nothing, to say that none is wanted.
    if trigger is None or str(first(alarm, "ACTION") or "").strip().upper() == "NONE":
        return None
    with suppress(ValueError, TypeError, OverflowError):
        # The parser leaves a trigger as it was written, and an edit makes one of a value.
        when = icalendar.vDDDTypes.from_ical(trigger.to_ical().decode().strip().upper())  # type: ignore[no-untyped-call]
        if isinstance(when, datetime):
            return in_zone(when, UTC)
        if isinstance(when, timedelta):
            return when
    return None


def _lead(
    alarm: icalendar.Component, entry: icalendar.Component, start: datetime
) -> timedelta | None:
    when = trigger_of(alarm)
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(when, datetime):
            return start - when
        if when is not None:
            from_end = str(first(alarm, "TRIGGER").params.get("RELATED")).upper() == "END"
            return -when - (length_at(entry, start) if from_end else timedelta())
    return None


def answers_of(entry: icalendar.Component) -> dict[str, Reply]:
    """By address, as the entry writes it."""
    return {
        address: _REPLIES.get(str(party.params.get("PARTSTAT")).upper(), "none")
        for party in each(entry.get("ATTENDEE"))
        if (address := written_address(party))
    }


def zone_of(entry: icalendar.Component) -> str:
    """The IANA name of the zone that its start is written in, if it has one."""
    start = first(entry, "DTSTART")
    if not isinstance(start.dt, datetime) or not (tzid := start.params.get("TZID")):
        return ""
    # The file's own definition is what counts, and may not be what the name suggests.
    zone = zones.by_name(tzid)
    agrees = zone and start.dt.replace(tzinfo=zone).utcoffset() == start.dt.utcoffset()
    return zone.key if zone and agrees and zone.tzname(None) != "UTC" else ""
