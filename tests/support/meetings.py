"""Events as other programs store them, and the product with a calendar that a test can fill."""

from dataclasses import dataclass
from datetime import UTC, datetime

import icalendar
import pytest

from assistant.actions import load
from tests.support.calendar_objects import create, overwrite, stored_of
from tests.support.model_server import ModelServer, call
from tests.support.rig import Rig
from tests.support.scripts import TO_CALENDAR

WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=4"
MINE = (
    "ORGANIZER:mailto:me@example.org",
    "ATTENDEE;CN=Bob;PARTSTAT=ACCEPTED:mailto:bob@example.com",
    "ATTENDEE;PARTSTAT=DECLINED:mailto:cy@example.com",
)
ANNS = (
    "ORGANIZER;CN=Ann:mailto:ann@example.com",
    "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:me@example.org",
    "ATTENDEE;PARTSTAT=ACCEPTED:mailto:bob@example.com",
)
ALARM = ("BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Wake up", "TRIGGER:-PT5M", "END:VALARM")


def berlin(name, moment):
    return f"{name};TZID=Europe/Berlin:{moment}00"


def entry(*lines, uid="review", title="Review", start="20270112T1000", end="20270112T1100"):
    """By default on Tuesday 12 January 2027 from 10:00 to 11:00 in Berlin."""
    times = (berlin("DTSTART", start), berlin("DTEND", end)) if start else ()
    head = (f"UID:{uid}", "DTSTAMP:20261201T000000Z", f"SUMMARY:{title}", *times)
    return "\r\n".join(("BEGIN:VEVENT", *head, *lines, "END:VEVENT"))


def ics(*parts):
    lines = ("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Other//EN", *parts, "END:VCALENDAR", "")
    return "\r\n".join(lines).encode()


def itip(mail):
    """The scheduling message of a mail, read by the library alone."""
    [part] = [each for each in mail.walk() if each.get_content_type() == "text/calendar"]
    calendar = icalendar.Calendar.from_ical(part.get_content())
    assert part.get_param("method") == calendar["METHOD"]
    return calendar


def delivered(smtp):
    pairs = zip(smtp.mails, smtp.envelopes, strict=True)
    return [(itip(mail)["METHOD"], *envelope.rcpt_tos) for mail, envelope in pairs]


@dataclass
class Desk:
    rig: Rig
    model: ModelServer

    @property
    def calendar(self):
        return self.rig.service.accounts.calendar

    def add(self, *parts, name="review"):
        """Returns the id of the first occurrence that this adds."""
        known = self.events()
        assert create(self.calendar, self.calendar.names()[0], name, ics(*parts))
        return next(event.id for event in self.events() if event not in known)

    def events(self):
        start, end = datetime(2027, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)
        listing = self.calendar.between(start, end, fresh=True)
        assert not listing.unreadable
        return listing.events

    def times(self):
        return [f"{event.start:%m-%d %H:%M}-{event.end:%H:%M}" for event in self.events()]

    def stored(self):
        return stored_of(self.calendar, self.events()[0].id)

    def text(self):
        return self.stored().content.decode().replace("\r\n", "\n").replace("\n ", "")

    def rewrite(self, old, new):
        """As another program would."""
        stored = self.stored()
        assert old in stored.content
        overwrite(self.calendar, stored, stored.content.replace(old, new))

    def propose(self, tool, **args):
        self.model.steps.clear()
        self.model.script(supervisor=[TO_CALENDAR, "Done."], calendar=[call(tool, **args), "Done."])
        actions = self.rig.ask("See to it, with bob@example.com and cy@example.com").actions
        assert actions, self.model.last("calendar")
        return actions[0]

    def refusal(self, tool, **args):
        """What the model is told."""
        self.model.script(supervisor=[TO_CALENDAR, "Done."], calendar=[call(tool, **args), "Done."])
        assert not self.rig.ask("See to it").actions
        return self.model.last("calendar")

    def do(self, tool, **args):
        action = self.rig.decide(self.propose(tool, **args), "approve")
        assert action.status == "done", (action.receipt, action.message)
        return action

    def kind(self, action):
        return load(action, self.rig.service.now())

    def card(self, action):
        facts = self.kind(action).preview(self.rig.service.now()).facts
        return {it.label: f"{it.was} → {it.text}" if it.was else it.text for it in facts}


@pytest.fixture
def open_desk(open_rig, smtp, model):
    def open_one(**settings):
        settings = {"smtp_url": smtp.url, "model": "scripted"} | settings
        return Desk(open_rig(openai_base_url=model.url, **settings), model)

    yield open_one
    model.steps.clear()  # an action that is left pending never gets to the closing words


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture(params=["folder", pytest.param("radicale", marks=pytest.mark.slow)])
def any_desk(request, open_desk):
    if request.param == "folder":
        return open_desk()
    user = request.getfixturevalue("radicale").new_user()
    user.make_calendar()
    return open_desk(caldav_url=user.url_with_login)
