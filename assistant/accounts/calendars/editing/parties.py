"""The organizer and the attendees of an entry."""

from collections.abc import Iterable
from urllib.parse import quote

from icalendar import Component, vCalAddress

from assistant.accounts.calendars import events
from assistant.accounts.calendars.checks import each

_PLAIN = "@+'=!$*"


def address_of(party: vCalAddress) -> str:
    return events.address_of(party).strip().lower()


def party_at(address: str, params: dict[str, str] | None = None) -> vCalAddress:
    # Unescaped, the % that an address may hold would be read as naming someone else.
    return vCalAddress(f"mailto:{quote(address, safe=_PLAIN)}", params=params or {})


def agent_of(party: vCalAddress) -> str:
    """Who is to mail them (RFC 6638): SERVER, CLIENT, or anything else for nobody."""
    return str(party.params.get("SCHEDULE-AGENT", "SERVER")).upper()


def organizer_of(entry: Component) -> vCalAddress | None:
    return next(iter(each(entry.get("ORGANIZER"))), None)


def attendees_of(entry: Component) -> list[vCalAddress]:
    return each(entry.get("ATTENDEE"))


def set_attendees(entry: Component, attendees: Iterable[vCalAddress]) -> None:
    kept = list(attendees)
    entry.pop("ATTENDEE", None)
    for attendee in kept:
        entry.add("ATTENDEE", attendee)


def invite(entry: Component, address: str, *, by_server: bool) -> None:
    if address.lower() in map(address_of, attendees_of(entry)):
        return
    params = {"ROLE": "REQ-PARTICIPANT", "PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
    if not by_server:
        # A folder may be synced to a server that would invite them a second time.
        params["SCHEDULE-AGENT"] = "CLIENT"
    entry.add("ATTENDEE", party_at(address, params))
