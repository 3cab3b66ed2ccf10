"""Mail about events on Dovecot, with Radicale or with Cyrus, each job checked at those servers.

The model is scripted, and takes every id from what it was last sent. It is Wednesday 6 January.
"""

import re
from contextlib import closing

import icalendar
import pytest

from tests.support.calendar_mails import (
    ANN,
    BOB,
    LATER,
    SECOND,
    cancellation,
    counter,
    reply,
    request,
    version,
    waiting,
)
from tests.support.cyrus_server import cyrus  # noqa: F401
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.inbox import dovecot, imap_settings, received  # noqa: F401
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, ics, itip
from tests.support.model_server import call
from tests.support.scripts import TO_CALENDAR, TO_EMAIL

pytestmark = pytest.mark.slow

ME, CY = "me@example.org", "cy@example.com"


class Office:
    def __init__(self, rig, model, imap, dav, calendar, cyrus):
        self.rig, self.model, self.imap, self.dav = rig, model, imap, dav
        self.url, self.cyrus = f"{calendar}review.ics", cyrus

    def receive(self, message):
        self.imap.append("INBOX", message.as_bytes())

    def store(self, *lines):
        self.dav.put(self.url, ics(version(*lines)))
        if self.cyrus:
            self.cyrus.smtp.envelopes.clear()

    @property
    def by_server(self):
        return self.cyrus.mailed if self.cyrus else []

    def entries(self):
        return icalendar.Calendar.from_ical(self.dav.request("GET", self.url).content).events

    def answers(self, place=0):
        return {it.email: it.params["PARTSTAT"] for it in self.entries()[place].attendees}

    def do(self, agent, lookup, tool, **args):
        """Ask, see that nothing has changed before the decision, and approve."""

        def act(*_):
            self.told = self.model.last(agent)
            return call(tool, message_id=re.findall(r"\[(msg_\w+)\]", self.told)[0], **args)

        before = self.rig.events()
        handing_over = TO_EMAIL if agent == "email" else TO_CALENDAR
        self.model.script(supervisor=[handing_over, "Done."], **{agent: [lookup, act, "Done."]})
        action = self.rig.proposal("See to the review")
        assert self.rig.events() == before
        action = self.rig.decide(action, "approve")
        assert action.status == "done", (action.receipt, action.message)
        assert waiting(self.rig).items == ()


@pytest.fixture(params=["radicale", "cyrus"])
def office(request, open_rig, smtp, model, dovecot):
    server, schedules = request.getfixturevalue(request.param), request.param == "cyrus"
    (user, mailbox), dav = imap_settings(dovecot), server.new_user()
    calendar = dav.make_calendar("Calendar")
    if schedules:
        dav.know_as(ME)
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    rig = open_rig(**mailbox, **settings, caldav_url=dav.url_with_login)
    with dovecot.client(user) as client:
        yield Office(rig, model, client, dav, calendar, server if schedules else None)
    rig.service.accounts.mailbox.close()


SEARCH, LIST = call("search_email", query="Review"), call("list_events", start="2027-01-12")


def test_a_mailed_invitation_is_accepted(office, smtp):
    office.receive(request("LOCATION:Room 4"))
    office.do("email", SEARCH, "answer_invitation", answer="accept")

    assert re.search("Invitation from ann@example.com: “Review”.*10:00–11:00.*Room 4", office.told)
    assert office.answers()[ME] == "ACCEPTED"
    assert (delivered(smtp), office.by_server) == ([("REPLY", ANN)], [])
    assert itip(smtp.mails[0]).events[0]["ATTENDEE"].params["PARTSTAT"] == "ACCEPTED"
    assert office.imap.select_folder("Sent")[b"EXISTS"] == 1


def test_one_that_the_server_has_stored_gets_one_reply(office, smtp):
    office.store(*ANNS)
    office.receive(request())
    office.do("email", SEARCH, "answer_invitation", answer="decline")
    assert office.answers()[ME] == "DECLINED"
    assert delivered(smtp) + office.by_server == [("REPLY", ANN)]


def test_a_moved_meeting_is_accepted_again(office, smtp):
    office.store(*ANNS)
    office.receive(request(sequence=1, **LATER))
    office.do("calendar", LIST, "answer_invitation", answer="accept")
    assert (office.entries()[0].start.hour, office.answers()[ME]) == (14, "ACCEPTED")
    assert (delivered(smtp), office.by_server) == ([("REPLY", ANN)], [])


@pytest.mark.parametrize("scope", ["event", "occurrence"])
def test_a_guest_declines_by_mail(office, smtp, scope):
    one = scope == "occurrence"
    office.store(*MINE, *[WEEKLY] * one)
    office.receive(reply("DECLINED", *[SECOND] * one, start=None))
    office.do("calendar", call("list_events", query="Review"), "apply_calendar_mail")

    assert f"{BOB} has declined" in office.told
    assert office.answers(-1) == {BOB: "DECLINED", CY: "DECLINED"}
    assert office.answers()[BOB] == ("ACCEPTED" if one else "DECLINED")
    assert (delivered(smtp), office.by_server) == ([], [])


@pytest.mark.parametrize("scope", ["event", "occurrence"])
def test_the_organizer_cancels_by_mail(office, smtp, scope):
    one = scope == "occurrence"
    office.store(ANNS[0], f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{ME}", *[WEEKLY] * one)
    office.receive(cancellation(*[SECOND] * one, start=None))
    office.do("calendar", call("list_events", query="Review"), "apply_calendar_mail")

    assert f"Cancellation from {ANN}" in office.told
    assert office.entries()[-1]["STATUS"] == "CANCELLED"
    assert [event.start.day for event in office.rig.events()] == [12, 26, 2] * one
    assert (delivered(smtp), office.by_server) == ([], [])


@pytest.mark.parametrize("decline", [False, True])
def test_a_guest_proposes_another_time(office, smtp, decline):
    office.store(*MINE[:2])
    office.receive(counter())
    office.do("email", SEARCH, "apply_calendar_mail", decline=decline)
    assert office.entries()[0].start.hour == (10 if decline else 14)
    assert delivered(smtp) + office.by_server == [("DECLINECOUNTER" if decline else "REQUEST", BOB)]


def test_a_mail_is_fetched_once_even_across_a_restart(open_rig, dovecot):
    user, settings = imap_settings(dovecot)
    with dovecot.client(user) as client, closing(ImapFront(dovecot.port)) as front:
        for number in range(5):
            client.append("INBOX", request(uid=f"event-{number}").as_bytes())
            client.append("INBOX", received().as_bytes())
        settings["imap_url"] = settings["imap_url"].replace(f":{dovecot.port}", f":{front.port}")
        for _ in range(2):
            rig = open_rig(**settings)
            with front.counting() as commands:
                assert len(waiting(rig).items) == 5
            rig.service.accounts.mailbox.close()
    assert sum("BODY.PEEK[]" in str(line) for line in front.lines) == 1
    assert "UID SEARCH" not in commands
