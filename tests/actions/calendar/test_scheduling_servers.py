from contextlib import closing

import pytest

from assistant.service.decisions.setbacks import propose_again
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry
from tests.support.rig import OWNER
from tests.support.scheduling_server import SchedulingServer

pytestmark = pytest.mark.slow

LUNCH = {"title": "Lunch", "start_time": "Friday at noon", "end_time": "1 hour"}


@pytest.fixture
def provider(radicale):
    user = radicale.new_user()
    user.make_calendar()
    with closing(SchedulingServer(user)) as server:
        yield server


def test_when_the_server_invites_each_attendee_gets_one_mail_for_each_change(
    open_desk, provider, smtp
):
    desk, people = open_desk(caldav_url=provider.url), ["bob@example.com", "cy@example.com"]
    action = desk.do("create_calendar_event", **LUNCH, attendees=people)
    assert (provider.mailed, desk.kind(action).people()) == (people, people)
    assert "left to your calendar server" in desk.card(action)["Invitation to"]
    assert "server was asked to mail bob@example.com, cy@example.com." in action.receipt.summary

    [event] = desk.events()
    desk.do("update_calendar_event", event_id=event.id, start_time="1pm")
    desk.do("cancel_calendar_event", event_id=event.id)
    assert (provider.mailed, smtp.mails) == (people * 3, [])


def test_an_attendees_schedule_agent_says_who_mails_them(open_desk, provider, smtp):
    desk = open_desk(caldav_url=provider.url)
    ours = "ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:cy@example.com"
    nobodys = "ATTENDEE;SCHEDULE-AGENT=NONE:mailto:dee@example.com"
    event_id = desk.add(entry(*MINE[:2], ours, nobodys))
    provider.mailed.clear()
    action = desk.do("update_calendar_event", event_id=event_id, start_time="1pm")
    assert provider.mailed == ["bob@example.com"]
    assert delivered(smtp) == [("REQUEST", "cy@example.com")]
    assert sorted(desk.kind(action).people()) == ["bob@example.com", "cy@example.com"]


def test_making_up_for_one_invitation_has_the_server_mail_nobody_unannounced(
    open_desk, provider, smtp
):
    desk, cy = open_desk(caldav_url=provider.url), "cy@example.com"
    event_id = desk.add(entry(*MINE[:2], f"ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:{cy}"))
    smtp.refuse[cy] = "550 Mailbox full"
    action = desk.propose("update_calendar_event", event_id=event_id, start_time="1pm")
    action = desk.rig.decide(action, "approve")
    smtp.refuse.clear()
    provider.mailed.clear()

    rest = propose_again(desk.rig.service, action.id, action.revision, {"to": "di@x.org"}, OWNER)
    assert "server may tell them" in desk.card(rest)["Others"]
    assert desk.rig.decide(rest, "edit", args={"to": cy}).status == "done"
    assert (provider.mailed, delivered(smtp)) == ([], [("REQUEST", cy)])


def test_xandikos_takes_every_kind_of_write_and_is_left_to_mail(open_desk, xandikos, smtp):
    user = xandikos.new_user()
    user.make_calendar("Work")
    desk = open_desk(caldav_url=user.url_with_login)
    anns = desk.add(entry(WEEKLY, *ANNS))
    desk.do("answer_invitation", event_id=anns, answer="accept")
    desk.do("cancel_calendar_event", event_id=anns, whole_series=True)
    desk.do(
        "create_calendar_event", **LUNCH, attendees="bob@example.com", repeat="FREQ=DAILY;COUNT=3"
    )
    first, second, _ = desk.events()
    desk.do("update_calendar_event", event_id=first.id, start_time="1pm")
    desk.do("cancel_calendar_event", event_id=second.id)
    assert (desk.times(), smtp.mails) == (["01-08 13:00-14:00", "01-10 12:00-13:00"], [])
