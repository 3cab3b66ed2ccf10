"""One occurrence, as the owner sees it."""

from datetime import date, datetime, time, timedelta, tzinfo
from urllib.parse import unquote

import icalendar

from assistant.accounts.calendars import Event
from assistant.accounts.calendars.checks import each, moment_of
from assistant.owner import Owner


def to_event(entry: icalendar.Component, owner: Owner, recurring: bool) -> Event:
    first = moment_of(entry)
    all_day = not isinstance(first, datetime)
    start = in_zone(first, owner.zone).astimezone(owner.zone)
    end = in_zone(moment_of(entry, "DTEND"), owner.zone).astimezone(owner.zone)
    attendees = each(entry.get("ATTENDEE"))
    people = [*each(entry.get("ORGANIZER")), *attendees]
    answers = [
        str(attendee.params.get("PARTSTAT", "needs-action")).lower()
        for attendee in attendees
        if owner.has_address(address_of(attendee))
    ]
    answer = next(iter(answers), "")
    return Event(
        id="",
        title=_text(entry, "SUMMARY") or "(no title)",
        start=start,
        # Some programs end a one-day event on the day that it starts.
        end=max(end, start + timedelta(days=1)) if all_day else end,
        location=_text(entry, "LOCATION"),
        attendees=tuple(filter(None, map(address_of, attendees))),
        all_day=all_day,
        busy=_text(entry, "TRANSP").upper() != "TRANSPARENT" and answer != "declined",
        description=_text(entry, "DESCRIPTION"),
        organizer=next(map(address_of, each(entry.get("ORGANIZER"))), ""),
        recurring=recurring,
        answer=answer,
        names=" ".join(str(person.params["CN"]) for person in people if "CN" in person.params),
    )


def in_zone(value: date, zone: tzinfo) -> datetime:
    """A day or a floating time is put in the zone. Any other time is left as it is."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def address_of(person: icalendar.vCalAddress) -> str:
    text = str(person).strip()
    if text.lower().startswith("mailto:"):
        return unquote(text[len("mailto:") :])
    # iCloud names its own users by a path, with the address beside it.
    return str(person.params.get("EMAIL", text))


def _text(entry: icalendar.Component, name: str) -> str:
    return str(next(iter(each(entry.get(name))), "")).strip()
