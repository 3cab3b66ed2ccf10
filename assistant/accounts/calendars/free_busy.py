"""Asking a server when other people are busy, through its scheduling outbox (RFC 6638)."""

import logging
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote

import icalendar

from assistant.accounts.calendars import Span, ical
from assistant.accounts.calendars.caldav_store import ICALENDAR
from assistant.accounts.calendars.checks import Unreadable, each
from assistant.accounts.calendars.events import in_zone
from assistant.accounts.connecting import AccountError
from assistant.accounts.dav import Dav
from assistant.accounts.dav.xml import CALDAV, DAV
from assistant.owner import Owner

log = logging.getLogger(__name__)

_OUTBOX = f"{CALDAV}schedule-outbox-URL"
_ADDRESSES = f"{CALDAV}calendar-user-address-set"


def ask(
    dav: Dav,
    principal: str | None,
    owner: Owner,
    people: Sequence[str],
    start: datetime,
    end: datetime,
) -> dict[str, list[Span]]:
    try:
        found = dav.propfind(principal, [_OUTBOX, _ADDRESSES]) if principal else []
        if not found or not (outboxes := found[0].links(_OUTBOX)):
            return {}
        # The server answers only to an address that it knows the account by.
        known = [link for link in found[0].links(_ADDRESSES) if link.lower().startswith("mailto:")]
        question = _question(next(iter(known), _mailto(owner.email)), people, start, end)
        answers = dav.xml(dav.request("POST", outboxes[0], question, ICALENDAR))
    except AccountError as error:  # many servers have an outbox, and no such answers
        log.warning("calendar.no_free_busy", extra={"cause": type(error).__name__})
        return {}
    asked = {f"mailto:{person}".lower(): person for person in people}
    busy = {}
    for answer in answers.iterfind(f"{CALDAV}response"):
        person = asked.get(
            unquote(answer.findtext(f"{CALDAV}recipient/{DAV}href", "")).strip().lower()
        )
        if person and answer.findtext(f"{CALDAV}request-status", "").strip().startswith("2."):
            spans = _spans(answer.findtext(f"{CALDAV}calendar-data", ""), owner)
            if spans is not None:
                busy[person] = spans
    return busy


def _mailto(address: str) -> str:
    return "mailto:" + quote(address, safe="@+!$&'*=")


def _question(organizer: str, people: Sequence[str], start: datetime, end: datetime) -> bytes:
    entry = icalendar.FreeBusy()
    entry.add("uid", str(uuid.uuid4()))
    entry.add("dtstamp", datetime.now(UTC))
    entry.add("dtstart", start.astimezone(UTC))
    entry.add("dtend", end.astimezone(UTC))
    entry.add("organizer", organizer)
    for person in people:
        entry.add("attendee", _mailto(person))
    calendar = icalendar.Calendar(version="2.0", prodid="-//Countersign//EN", method="REQUEST")
    calendar.add_component(entry)
    return bytes(calendar.to_ical())


def _spans(text: str, owner: Owner) -> list[Span] | None:
    """None for an answer that cannot be read, which must not pass for a free day."""
    try:
        entries = [it for reply in ical.parse(text.encode()) for it in reply.walk("VFREEBUSY")]
        periods = [
            icalendar.vPeriod.from_ical(period.strip())  # type: ignore[no-untyped-call]
            for entry in entries
            for value in each(entry.get("FREEBUSY"))
            if value.params.get("FBTYPE", "BUSY").upper() != "FREE"
            for period in value.split(",")
        ]
    except (Unreadable, ValueError):
        return None
    spans = []
    for start, end in periods:
        edges = (start, start + end if isinstance(end, timedelta) else end)
        first, last = (in_zone(edge, UTC).astimezone(owner.zone) for edge in edges)
        spans.append((first, last))
    return sorted(spans) if entries else None
