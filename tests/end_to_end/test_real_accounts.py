"""Real processes on Dovecot, Radicale and an SMTP server. Only the model is scripted."""

import re

import icalendar
import pytest

from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.inbox import dovecot, imap_settings, received  # noqa: F401
from tests.support.model_server import call
from tests.support.scripts import TO_CALENDAR, TO_EMAIL

pytestmark = pytest.mark.slow

MEETING = """\
BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//Another program//EN
BEGIN:VEVENT
UID:budget
DTSTAMP:20261201T090000Z
DTSTART:20370115T090000Z
DTEND:20370115T094500Z
SUMMARY:Budget review
ORGANIZER:mailto:me@example.org
ATTENDEE;CN=Bob Ray;PARTSTAT=ACCEPTED:mailto:bob@example.com
X-ROOM-KEY:4711
END:VEVENT
END:VCALENDAR
"""
CARD = (
    "BEGIN:VCARD\nVERSION:3.0\nUID:ann\nFN:Ann Lee\nN:Lee;Ann\nEMAIL:ann@example.com\nEND:VCARD\n"
)


def test_find_a_mail_reply_to_it_and_move_the_meeting_it_mentions(
    installation, model, smtp, dovecot, radicale
):
    user, imap = imap_settings(dovecot)
    dav = radicale.new_user()
    meeting = f"{dav.make_calendar()}budget.ics"
    dav.put(meeting, MEETING)
    dav.put(f"{dav.make_address_book()}ann.vcf", CARD)
    asked = received("Could the budget review on 15 January start at 15:00?")
    with dovecot.client(user) as client:
        for message in (asked, received("Lunch?", Subject="Food", From="joe@example.com")):
            client.append("INBOX", message.as_bytes())
    installation.configure(**imap, caldav_url=dav.url_with_login, carddav_url=dav.url_with_login)
    installation.use_model(model)

    def found(agent):
        """The one id that the agent has been given so far."""
        sent = " ".join(m["content"] or "" for m in model.received[agent][-1]["messages"])
        [only] = set(re.findall(r"\[((?:msg|evt)_[\w-]+)\]", sent))
        return only

    model.script(
        supervisor=[TO_EMAIL, TO_CALENDAR, "Answered and moved."],
        email=[
            call("search_email", query="budget", sender="Bob"),
            lambda: call("read_email", message_id=found("email")),
            lambda: call("reply_to_email", message_id=found("email"), body="Yes.", cc=["Ann"]),
            "Replied. Bob asks for 15:00 on 15 January.",
        ],
        calendar=[
            call("list_events", start="2037-01-15", end="2037-01-15", query="budget"),
            lambda: call("update_calendar_event", event_id=found("calendar"), start_time="15:00"),
            "Moved.",
        ],
    )
    installation.start()
    reply = installation.proposal("Find Bob's mail on the budget, agree, and move the meeting")
    assert (reply["recipients"], smtp.mails) == (["bob@example.com", "ann@example.com"], [])
    assert "start at 15:00?" in model.last("email")
    installation.decide(reply, "approve")

    [move] = installation.until_pending("update_calendar_event")
    assert move["recipients"] == ["bob@example.com"]
    assert "DTSTART:20370115T090000Z" in dav.request("GET", meeting).text
    installation.decide(move, "approve")
    request = installation.until({"id": move["request_id"]}, "done")
    assert [action["status"] for action in request["actions"]] == ["done", "done"]

    [event] = icalendar.Calendar.from_ical(dav.request("GET", meeting).text).events
    assert (f"{event.start:%H:%M %Z}", f"{event.end:%H:%M}") == ("14:00 UTC", "14:45")
    assert event["X-ROOM-KEY"] == "4711"
    answer, update = smtp.mails
    assert answer["In-Reply-To"] == asked["Message-ID"]
    assert (update["To"], update.get_body(["calendar"]).get_param("method")) == (
        "bob@example.com",
        "REQUEST",
    )
    with dovecot.client(user) as client:
        assert client.folder_status("INBOX", ["UNSEEN"]) == {b"UNSEEN": 1}  # the unanswered
        assert client.folder_status("Sent", ["MESSAGES"]) == {b"MESSAGES": 2}
    [listed] = installation.api.get("/events?start=2037-01-15").json()["items"]
    assert (listed["id"], listed["start"]) == (
        move["args"]["event_id"],
        "2037-01-15T15:00:00+01:00",
    )
