from datetime import UTC, datetime

import pytest

from tests.support.meetings import delivered, entry, itip
from tests.support.rig import codes

CREATE = "create_calendar_event"
LUNCH = {"title": "Lunch", "start_time": "next Tuesday at noon", "end_time": "1 hour"}


def test_attendees_get_one_readable_invitation_and_the_owner_none(any_desk, smtp):
    people = ["bob@example.com", "me@example.org", "cy@example.com"]
    action = any_desk.propose(CREATE, **LUNCH, attendees=people, description="Bring; forks")
    assert any_desk.kind(action).people() == ["bob@example.com", "cy@example.com"]
    assert any_desk.card(action)["Invitation to"] == (
        "bob@example.com, cy@example.com (mailed by Countersign from me@example.org)"
    )

    action = any_desk.rig.decide(action, "approve")
    assert delivered(smtp) == [("REQUEST", "bob@example.com", "cy@example.com")]
    [mail], [invited] = smtp.mails, itip(smtp.mails[0]).events
    assert mail["Subject"] == "Invitation: Lunch"
    assert "Tuesday 12 January 2027, 12:00–13:00 (Europe/Berlin)" in mail.get_body().get_content()
    assert (invited.uid, invited.description) == (action.key, "Bring; forks")
    assert invited.start == datetime(2027, 1, 12, 11, tzinfo=UTC)
    assert "SCHEDULE-AGENT" not in invited.to_ical().decode()
    assert any_desk.text().count("SCHEDULE-AGENT=CLIENT") == 2
    assert "Sent the invitation to bob@example.com, cy@example.com." in action.receipt.summary


def test_without_a_mail_server_only_an_event_with_attendees_warns(open_desk):
    desk = open_desk(smtp_url=None)
    assert codes(desk.propose(CREATE, **LUNCH)) == []
    action = desk.propose(CREATE, **LUNCH, attendees=["bob@example.com"])
    assert codes(action) == ["not_delivered"]
    assert "not delivered" in desk.card(action)["Invitation to"]
    assert "and not delivered" in desk.rig.decide(action, "approve").receipt.summary


def test_tomorrow_is_fixed_when_asked_and_marked_once_it_is_past(open_desk, clock):
    clock.now = datetime(2027, 1, 5, 2, tzinfo=UTC)  # 18:00 on 4 January there
    desk = open_desk(timezone="America/Los_Angeles")
    action = desk.propose(CREATE, **LUNCH | {"start_time": "tomorrow at 9am"})
    clock.pass_(days=2)
    assert codes(desk.rig.action(action)) == ["past"]
    desk.rig.decide(action, "approve")
    assert desk.times() == ["01-05 09:00-10:00"]


def test_named_days_include_the_last_and_an_edit_leaves_them_alone(any_desk):
    days = {"all_day": True, "start_time": "Monday", "end_time": "Wednesday"}
    action = any_desk.propose(CREATE, title="Fair", **days)
    assert (action.effect.args["start_time"], action.effect.args["end_time"], codes(action)) == (
        "2027-01-11",
        "2027-01-14",
        [],
    )
    when = "Monday 11 January 2027 – Wednesday 13 January 2027, all day"
    assert any_desk.card(action)["When"] == when
    assert any_desk.rig.decide(action, "edit", args={"title": "Trade fair"}).status == "done"
    [event] = any_desk.events()
    assert (event.all_day, event.start.day, event.end.day) == (True, 11, 14)


def test_a_series_keeps_its_time_when_the_clocks_change(any_desk, smtp):
    start = {"start_time": "2027-03-23T12:00", "attendees": ["bob@example.com"]}
    action = any_desk.do(CREATE, **LUNCH | start, repeat="rrule:freq=weekly;until=20270330")
    assert any_desk.card(action)["Repeats"] == "Every week, until Tuesday 30 March 2027"
    assert any_desk.times() == ["03-23 12:00-13:00", "03-30 12:00-13:00"]
    assert [zone.tz_name for zone in itip(smtp.mails[0]).timezones] == ["Europe/Berlin"]


def test_a_clash_with_a_later_occurrence_is_shown(desk):
    desk.add(entry(start="20270202T1230", end="20270202T1330"))
    desk.add(entry(uid="other", start="20270203T1230", end="20270203T1330"), name="other")
    [warning] = desk.propose(CREATE, **LUNCH, repeat="FREQ=WEEKLY").effect.warnings
    assert warning.message == "Clashes with “Review”, Tuesday 2 February 2027, 12:30–13:30."


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ({"repeat": "FREQ=WEEKLY;BYDAY=MO"}, "The start is not one of this rule's dates"),
        ({"repeat": "now and then"}, "Give an iCalendar RRULE"),
        ({"calendar": "Sports"}, "Leave it out, or name one of: Calendar."),
        ({"all_day": True, "end_time": "tomorrow"}, "The end is before the start"),
    ],
)
def test_a_bad_event_goes_back_to_the_model(desk, args, reason):
    assert reason in desk.refusal(CREATE, **LUNCH | args)


def test_the_card_names_the_calendar_when_there_are_several(open_desk, radicale):
    user = radicale.new_user()
    user.make_calendar("Home"), user.make_calendar("Work")
    desk = open_desk(caldav_url=user.url_with_login, calendar="Home")
    assert desk.card(desk.propose(CREATE, **LUNCH))["Calendar"] == "Home"
    assert desk.card(desk.do(CREATE, **LUNCH, calendar="work"))["Calendar"] == "Work"
    assert [event.calendar for event in desk.events()] == ["Work"]
