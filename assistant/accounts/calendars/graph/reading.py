"""An event of Exchange, with its exceptions and its cancelled dates, as one iCalendar object.

The text holds nothing that a copy of the event would not share, since it is the event's version.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event, vCalAddress, vDDDTypes, vInt, vText, vUri

from assistant.accounts.calendars.editing.alarms import set_reminders
from assistant.accounts.calendars.editing.notation import Notation
from assistant.accounts.calendars.editing.records import (
    ADDED,
    DIGEST,
    HIDES_GUESTS,
    REPLIED,
    RETOLD,
    SENT_AS,
)
from assistant.accounts.calendars.editing.series import address_of, attendees_of
from assistant.accounts.calendars.editing.texts import text_of
from assistant.accounts.calendars.graph import bodies, patterns, zone_names
from assistant.accounts.calendars.graph.items import Item, Person
from assistant.accounts.calendars.graph.notes import Notes
from assistant.accounts.calendars.ical import extras, parser, zones
from assistant.accounts.calendars.ical.blocks import Block
from assistant.accounts.calendars.ical.entries import HOLD, day_of, each, party_at
from assistant.accounts.calendars.ids import original_of
from assistant.owner import Owner

# Words in RETOLD, for what decides which changes Exchange can make.
INVITED = "invited"  # Exchange has put it there, and answers its organizer
ONLINE = "online"
ATTACHMENTS = "attachments"
# Two ways to show an event for which iCalendar has only busy and free. They are words there too.
AWAY, ELSEWHERE = "oof", "workingElsewhere"

TEAMS = "X-MICROSOFT-SKYPETEAMSMEETINGURL"
FREE = ("free", ELSEWHERE)
CLASSES = {"private": "PRIVATE", "confidential": "CONFIDENTIAL", "personal": "X-PERSONAL"}
_ANSWERS = {
    "accepted": "ACCEPTED",
    "organizer": "ACCEPTED",
    "tentativelyAccepted": "TENTATIVE",
    "declined": "DECLINED",
}
_TYPES = {"optional": {"ROLE": "OPT-PARTICIPANT"}, "resource": {"CUTYPE": "RESOURCE"}}
_PEOPLE = ("ORGANIZER", "ATTENDEE")
_UNKNOWN_ZONE = "Exchange's own"
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class Reader:
    owner: Owner
    address: str  # by which Exchange knows the account, in lower case
    foreign: bool  # the calendar is someone else's, and so are its answers


@dataclass(frozen=True, eq=False)
class Retelling:
    reader: Reader
    head: Item
    exceptions: Sequence[Item] = ()
    found_zone: ZoneInfo | None = None  # of a series whose own has no name

    @cached_property
    def zone(self) -> ZoneInfo | None:
        head, noted = self.head, zones.by_name(self.head.notes.zone)
        names = [head.recurrence.range.recurrence_time_zone] if head.recurrence else []
        named = (
            zone_names.named(name, noted, self.reader.owner.zone)
            for name in (*names, head.original_start_time_zone)
        )
        return next(filter(None, named), self.found_zone)

    @cached_property
    def uid(self) -> str:
        """An invitation may bring the notes of its organizer's Countersign with it."""
        uid = (self.head.is_organizer and self.head.notes.uid) or self.head.uid
        return _CONTROLS.sub("", uid)

    def content(self) -> bytes:
        head, calendar = (
            self._entry(self.head),
            Calendar(VERSION="2.0", PRODID="-//Countersign//EN"),
        )
        if recurrence := self.head.recurrence:
            start = self._time(self.head.start.utc, self.head)
            head.add("RRULE", patterns.rule_of(recurrence, start))
            for day in self.head.cancelled_days:
                gap = datetime.combine(day, start.timetz()) if isinstance(start, datetime) else day
                head.add("EXDATE", self._clock.write_listed(gap))
        elif self.head.replaces and not self.head.is_organizer:
            head["RECURRENCE-ID"] = self._clock.write(self._original(self.head.replaces))
        calendar.add_component(head)
        for item in sorted(self.exceptions, key=self.name_of):
            calendar.add_component(entry := self._entry(item))
            entry["RECURRENCE-ID"] = self._clock.write(self.original(item))
        return bytes(calendar.to_ical())

    def original(self, occurrence: Item) -> date:
        return self._original(occurrence.original_start or occurrence.start.utc)

    def name_of(self, item: Item) -> str:
        """Of an occurrence, as an id writes it. The head has none."""
        return "" if item is self.head else original_of(self.original(item))

    def notes_of(self, item: Item) -> Notes:
        return item.notes if item.notes.of == self.name_of(item) else self.head.notes

    @cached_property
    def _clock(self) -> Notation:
        if self.zone:
            return Notation(self.zone, "" if self.zone.key == "UTC" else self.zone.key)
        # In a zone that is not known, a single event is still a moment. A series is in doubt.
        is_series = self.head.recurrence is not None
        return Notation(self.reader.owner.zone, _UNKNOWN_ZONE) if is_series else Notation(UTC)

    def _original(self, moment: datetime) -> date:
        return day_of(moment) if self.head.is_all_day else self._clock.moment(moment)

    def _time(self, moment: datetime, item: Item) -> date:
        """An all-day event is given as midnight in whatever zone was asked for."""
        return moment.date() if item.is_all_day else self._clock.moment(moment)

    def _entry(self, item: Item) -> Event:
        notes, (description, block) = self.notes_of(item), bodies.parts_of(item.body)
        entry = self._noted(item, notes)
        entry["UID"] = vText(self.uid)
        start, end = (self._time(it.utc, item) for it in (item.start, item.end))
        self._clock.set_span(entry, start, max(self._clock.length(start, end), timedelta()))
        texts = {
            "SUMMARY": item.subject,
            "LOCATION": item.location.display_name,
            "DESCRIPTION": description,
            "CLASS": CLASSES.get(item.sensitivity, ""),
        }
        entry.update({name: vText(text) for name, text in texts.items() if text})
        self._set_link(entry, item, block)
        self._set_people(entry, item, notes)
        self._set_status(entry, item)
        if item.is_reminder_on:
            lead = item.reminder_minutes_before_start
            leads = notes.reminders if lead in notes.reminders else [lead]
            set_reminders(entry, self._clock.moment(start), leads)
        traits = {
            INVITED: not item.is_organizer,
            ONLINE: item.is_online_meeting or bool(block),
            ATTACHMENTS: item.has_attachments,
            **{word: item.show_as == word for word in (AWAY, ELSEWHERE)},
        }
        entry[RETOLD] = vText(" ".join(["exchange", *(it for it in traits if traits[it])]))
        return entry

    def _noted(self, item: Item, notes: Notes) -> Event:
        """An entry with the noted lines that still hold."""
        entry, lines = Event(), [_CONTROLS.sub("", line) for line in notes.lines]
        if lines and (item.is_organizer or notes.sequence == item.sequence):
            block = Block("VEVENT", lines)
            entry.update(parser.component(block, zones.finder(block)))
        organizer = entry.get("ORGANIZER")
        is_own = not isinstance(organizer, vCalAddress) or self._is_owner(address_of(organizer))
        # Someone else's event that the owner has invited people to in Outlook is the owner's now.
        if not item.is_organizer or (item.attendees and not is_own):
            for name in (*_PEOPLE, HOLD, "STATUS", "RECURRENCE-ID", "RRULE", "RDATE", "EXDATE"):
                entry.pop(name, None)
        elif organizer and not is_own:
            organizer.params["SCHEDULE-AGENT"] = "CLIENT"
        return entry

    def _set_link(self, entry: Event, item: Item, block: str) -> None:
        """The owner's link is in the description too, and goes when it is taken out there."""
        link, texts = (
            extras.link_of(entry),
            text_of(entry, "DESCRIPTION") + text_of(entry, "LOCATION"),
        )
        online = item.online_meeting.join_url or bodies.link_in(block)
        if online or (link not in texts and not _came_by_mail(entry)):
            for name in (*extras.LINKS, "URL"):
                entry.pop(name, None)
        if online:
            entry[TEAMS] = vUri(_CONTROLS.sub("", online))

    def _set_people(self, entry: Event, item: Item, notes: Notes) -> None:
        if item.is_organizer and not item.attendees:
            return
        reader, is_current = self.reader, notes.sequence == item.sequence
        is_own = item.is_organizer and not reader.foreign
        entry["ORGANIZER"] = party_at(reader.owner.email) if is_own else _party(item.organizer)
        for person in item.attendees:
            party = _party(person)
            party.params.update(_TYPES.get(person.type, {}))
            party.params["PARTSTAT"] = _ANSWERS.get(person.status.response, "NEEDS-ACTION")
            noted = notes.guests.get(address_of(party), {}) if is_own and is_current else {}
            tallied = re.sub(r"[-:]|\.\d*", "", person.status.time)
            is_later = noted.get(REPLIED, "") > tallied
            party.params.update({k: v for k, v in noted.items() if k != "PARTSTAT" or is_later})
            if address_of(party) == address_of(_party(item.organizer)):
                party.params["PARTSTAT"] = "ACCEPTED"
            if address_of(party):
                entry.add("ATTENDEE", party)
        if item.is_organizer:
            entry["SEQUENCE"] = vInt(item.sequence)
            if self.head.hide_attendees:
                entry[HIDES_GUESTS] = vText("TRUE")
            if self.head.uid != self.uid:
                entry[SENT_AS] = vText(self.head.uid)
            return
        entry.setdefault("SEQUENCE", vInt(item.sequence))
        if not self.head.response_requested:  # Exchange then refuses to mail an answer
            entry["ORGANIZER"].params["SCHEDULE-AGENT"] = "NONE"
        if item.stamp:
            entry["DTSTAMP"] = vDDDTypes(item.stamp.astimezone(UTC).replace(microsecond=0))
        if not reader.foreign:
            self._set_answer(entry, item)

    def _set_answer(self, entry: Event, item: Item) -> None:
        """Exchange answers for the mailbox, under whichever address or list it was invited."""
        owner, everyone = self.reader.owner, attendees_of(entry)
        own = [it for it in everyone if owner.has_address(address_of(it))]
        if not own:
            others = [it for it in everyone if address_of(it) != self.reader.address]
            if len(others) == len(everyone):
                entry[ADDED] = vText("TRUE")
            entry["ATTENDEE"] = [*others, *(own := [party_at(owner.email)])]
        for party in own:
            party.params["PARTSTAT"] = _ANSWERS.get(item.response_status.response, "NEEDS-ACTION")

    def _set_status(self, entry: Event, item: Item) -> None:
        """Of an invitation, "show as" follows the owner's answer, and so says nothing else."""
        is_invitation = not item.is_organizer or _came_by_mail(entry)
        own = (it for it in each(entry.get("ATTENDEE")) if self._is_owner(address_of(it)))
        if item.show_as in FREE and not any(it.params.get("PARTSTAT") == "DECLINED" for it in own):
            entry["TRANSP"] = vText("TRANSPARENT")
        if item.is_cancelled:
            entry["STATUS"] = vText("CANCELLED")
        elif item.show_as == "tentative" and not is_invitation:
            entry["STATUS"] = vText("TENTATIVE")

    def _is_owner(self, address: str) -> bool:
        return address == self.reader.address or self.reader.owner.has_address(address)


def _came_by_mail(entry: Event) -> bool:
    return "DTSTAMP" in entry or DIGEST in entry


def _party(person: Person) -> vCalAddress:
    address, name = person.email_address.address, person.email_address.name
    has_name = name and name.lower() != address.lower()
    return party_at(address, {"CN": _CONTROLS.sub(" ", name)} if has_name else None)
