"""The calendars of an account on a CalDAV server."""

import logging
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote

import icalendar

from assistant.accounts.calendars import Listing, Span, scheduling
from assistant.accounts.calendars.caldav_store import ICALENDAR, CalDavStore
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.ical import parser
from assistant.accounts.calendars.ical.entries import each, party_at, written_address
from assistant.accounts.calendars.indexed import IN_SETTINGS
from assistant.accounts.calendars.writable import WritableCalendar
from assistant.accounts.connecting import TIMEOUT_SECONDS, AccountError, Login, SetIn, Unreadable
from assistant.accounts.dav import Dav, Withheld
from assistant.accounts.dav.xml import CALDAV, DAV
from assistant.owner import Owner

log = logging.getLogger(__name__)

_OUTBOX = f"{CALDAV}schedule-outbox-URL"
_ADDRESSES = f"{CALDAV}calendar-user-address-set"


class CalDav(WritableCalendar):
    def __init__(
        self,
        url: str,
        login: Login | None,
        owner: Owner,
        index: Path,
        default: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        *,
        may_schedule: bool = True,
        set_in: SetIn = IN_SETTINGS,
    ) -> None:
        self._may_schedule = may_schedule
        self._dav = Dav(url, login, set_in, timeout)
        account = f"{login.user if login else ''} {url}"
        self._server = CalDavStore(self._dav)
        super().__init__(self._server, account, owner, index, default, set_in)

    def one_look(self, *, fresh: bool = True) -> AbstractContextManager[None]:
        return self._server.one_look(sync_tokens=fresh)

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        with self._server.one_look(sync_tokens=fresh):
            return super().between(start, end, fresh=fresh)

    def schedules(self) -> bool:
        return self._may_schedule and self._server.schedules()

    def scheduled_for(self) -> list[str]:
        principal = self._server.discovery.principal() if self.schedules() else None
        try:
            found = self._dav.propfind(principal, [_ADDRESSES]) if principal else []
        except Withheld:
            return []
        links = (link for resource in found for link in resource.links(_ADDRESSES))
        mailto = (icalendar.vCalAddress(it) for it in links if it.lower().startswith("mailto:"))
        return sorted({written_address(each).lower() for each in mailto} - {""})

    def delivery_reports(self, uid: str, calendar: str) -> dict[str, str]:
        # A copy in a colleague's calendar tells of their mail.
        copies = (it for it in self.objects_with([uid], calendar) if it.calendar == calendar)
        return next((scheduling.reports_in(stored.content) for stored in copies), {})

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        """Asked through the server's scheduling outbox (RFC 6638)."""
        dav, owner = self._dav, self.owner
        principal = self._server.discovery.principal() if people else None
        try:
            found = dav.propfind(principal, [_OUTBOX, _ADDRESSES]) if principal else []
            if not found or not (outboxes := found[0].links(_OUTBOX)):
                return {}
            # The server answers only to an address that it knows the account by.
            known = [
                link for link in found[0].links(_ADDRESSES) if link.lower().startswith("mailto:")
            ]
            question = _question(next(iter(known), party_at(owner.email)), people, start, end)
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


def _question(organizer: str, people: Sequence[str], start: datetime, end: datetime) -> bytes:
    entry = icalendar.FreeBusy()
    entry.add("uid", str(uuid.uuid4()))
    entry.add("dtstamp", datetime.now(UTC))
    entry.add("dtstart", start.astimezone(UTC))
    entry.add("dtend", end.astimezone(UTC))
    entry.add("organizer", organizer)
    for person in people:
        entry.add("attendee", party_at(person))
    calendar = icalendar.Calendar(version="2.0", prodid="-//Countersign//EN", method="REQUEST")
    calendar.add_component(entry)
    return bytes(calendar.to_ical())


def _spans(text: str, owner: Owner) -> list[Span] | None:
    """None for an answer that cannot be read, which must not pass for a free day."""
    try:
        entries = [it for reply in parser.parse(text.encode()) for it in reply.walk("VFREEBUSY")]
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
