import pytest

from assistant.service.decisions.setbacks import propose_again
from tests.support.meetings import MINE, WEEKLY, berlin, delivered, entry, itip
from tests.support.rig import OWNER, codes

UPDATE = "update_calendar_event"


def days(desk):
    return " ".join(time[:5] for time in desk.times())


def renamed(day, title, *lines):
    times = {"start": f"2027{day}T1000", "end": f"2027{day}T1100"}
    return entry(berlin("RECURRENCE-ID", f"2027{day}T1000"), *lines, title=title, **times)


def test_a_single_event_becomes_a_series_that_keeps_its_hour_in_summer(any_desk):
    event_id = any_desk.add(entry("DTSTART:20270323T090000Z", "DURATION:PT1H", start=None))
    action = any_desk.do(UPDATE, event_id=event_id, repeat="FREQ=WEEKLY;COUNT=2")
    assert any_desk.times() == ["03-23 10:00-11:00", "03-30 10:00-11:00"]
    assert "BEGIN:VTIMEZONE" in any_desk.text()
    assert any_desk.card(action)["Repeats"] == "(none) → Every week, 2 times"


@pytest.mark.parametrize(
    ("named", "scope", "change", "expected"),
    [
        (0, "whole_series", {"repeat": "FREQ=WEEKLY;BYDAY=MO,TH;COUNT=3"}, "01-14 01-18 01-21"),
        (1, "whole_series", {"repeat": "FREQ=WEEKLY;INTERVAL=2;COUNT=2"}, "01-19 02-02"),
        (3, "whole_series", {"repeat": "FREQ=WEEKLY;INTERVAL=2;COUNT=3"}, "01-19 02-02 02-16"),
        (3, "whole_series", {"repeat": "FREQ=MONTHLY;UNTIL=20270302"}, "02-02 03-02"),
        (2, "and_following", {"repeat": "FREQ=DAILY;COUNT=2"}, "01-12 01-19 01-26 01-27"),
        (2, "and_following", {"repeat": "FREQ=MONTHLY;BYDAY=1MO;COUNT=1"}, "01-12 01-19 02-01"),
        (
            0,
            "and_following",
            {"repeat": "FREQ=DAILY;COUNT=2", "start_time": "1 March"},
            "03-01 03-02",
        ),
    ],
)
def test_the_new_rule_goes_through_the_day_that_the_card_shows(
    desk, named, scope, change, expected
):
    desk.add(entry(WEEKLY))
    action = desk.do(UPDATE, event_id=desk.events()[named].id, **{scope: True}, **change)
    assert days(desk) == expected
    assert desk.kind(action).wanted.start in [event.start for event in desk.events()]


def test_an_edited_end_is_counted_from_the_start_that_the_rule_chose(desk):
    action = desk.propose(UPDATE, event_id=desk.add(entry()), repeat="FREQ=WEEKLY;BYDAY=TH;COUNT=1")
    desk.rig.decide(action, "edit", args={"end_time": "2027-01-14 12:00"})
    assert desk.times() == ["01-14 10:00-12:00"]


def test_an_all_day_series_takes_a_new_rule(desk):
    event_id = desk.add(entry("DTSTART;VALUE=DATE:20270112", WEEKLY, start=None))
    desk.do(
        UPDATE, event_id=event_id, whole_series=True, repeat="FREQ=WEEKLY;BYDAY=FR;UNTIL=20270122"
    )
    assert desk.times() == ["01-15 00:00-00:00", "01-22 00:00-00:00"]


def test_exceptions_stay_on_the_days_that_remain_and_the_card_names_the_others(desk, smtp):
    visitor = "ATTENDEE:mailto:dee@example.com"
    event_id = desk.add(
        entry("RRULE:FREQ=WEEKLY", *MINE, berlin("EXDATE", "20270209T1000")),
        renamed("0119", "Party", *MINE, visitor),
        renamed("0126", "Audit", *MINE),
    )
    rule = "FREQ=WEEKLY;INTERVAL=2;COUNT=4"
    action = desk.do(UPDATE, event_id=event_id, whole_series=True, repeat=rule, start_time="3pm")
    assert [(f"{it.start:%m-%d %H}", it.title) for it in desk.events()] == [
        ("01-12 15", "Review"),
        ("01-26 15", "Audit"),
        ("02-23 15", "Review"),
    ]
    assert desk.card(action)["Removed"] == "“Party”, Tuesday 19 January 2027, 10:00–11:00"
    guests = ("bob@example.com", "cy@example.com")
    assert delivered(smtp) == [("REQUEST", *guests), ("CANCEL", "dee@example.com")]
    assert {answer for it in desk.events() for answer in it.answers.values()} == {"none"}


def test_the_dates_of_a_new_rule_are_checked_for_clashes(desk):
    desk.add(entry(uid="other", start="20270126T1000", end="20270126T1100"), name="other")
    assert codes(desk.propose(UPDATE, event_id=desk.add(entry()), repeat="weekly")) == ["clash"]


def test_an_invitation_that_did_not_go_finds_the_event_that_has_become_a_series(desk, smtp):
    smtp.refuse["cy@example.com"] = "550 Mailbox full"
    action = desk.propose(UPDATE, event_id=desk.add(entry(*MINE)), repeat="FREQ=WEEKLY;BYDAY=FR")
    action = desk.rig.decide(action, "approve")
    smtp.refuse.clear()
    desk.rig.decide(
        propose_again(desk.rig.service, action.id, action.revision, {}, OWNER), "approve"
    )
    assert itip(smtp.mails[1]).events[0]["RRULE"]["BYDAY"] == ["FR"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"repeat": "FREQ=DAILY"}, "Set and_following or whole_series"),
        ({"repeat": "FREQ=DAILY;COUNT=2", "whole_series": True}, "would not take place on"),
        ({"repeat": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "whole_series": True}, "gives no date"),
        ({"repeat": "now and then", "whole_series": True}, "not a repeat rule"),
    ],
)
def test_a_rule_that_does_not_fit_goes_back_to_the_model(desk, change, reason):
    desk.add(entry(WEEKLY))
    assert reason in desk.refusal(UPDATE, event_id=desk.events()[2].id, **change)
