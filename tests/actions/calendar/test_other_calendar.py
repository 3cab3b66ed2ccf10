"""Moving an event to another calendar, and what a server that schedules tells the guests."""

import pytest

from assistant.accounts.connecting import Declined
from assistant.service.decisions.setbacks import propose_again
from tests.actions.calendar.test_following import SPLIT, at_write, text, third
from tests.actions.calendar.test_once import later
from tests.support.calendar_objects import create
from tests.support.cyrus_server import cyrus  # noqa: F401
from tests.support.meetings import ANNS, MINE, entry, ics
from tests.support.rig import OWNER, Killed

UPDATE = "update_calendar_event"
GUESTS = ["bob@example.com", "cy@example.com"]


@pytest.fixture
def desk(request, open_desk):
    server = getattr(request, "param", "folder")
    if server == "folder":
        desk = open_desk()
        for name in ("Calendar", "Team"):
            (desk.rig.home / "calendar" / name).mkdir(parents=True, exist_ok=True)
        return desk
    user = request.getfixturevalue(server).new_user()
    for name in ("Calendar", "Team"):
        user.make_calendar(name)
    if server == "cyrus":
        user.know_as("me@example.org")
    return open_desk(caldav_url=user.url_with_login, calendar="Calendar")


def places(desk):
    return [(event.calendar, event.start.hour) for event in desk.events()]


@pytest.mark.parametrize(
    "desk", ["folder", pytest.param("radicale", marks=pytest.mark.slow)], indirect=True
)
@pytest.mark.parametrize("people", [MINE, ANNS])
def test_an_event_goes_there_as_it_is_and_nobody_is_told(desk, smtp, people):
    event_id = desk.add(entry(*people))
    before = desk.text()
    action = desk.do(UPDATE, event_id=event_id, calendar="team")
    assert (places(desk), desk.text(), smtp.mails) == ([("Team", 10)], before, [])
    assert desk.card(action)["Calendar"] == "Calendar → Team"


@pytest.mark.parametrize("write", [1, 2])
def test_a_move_with_another_change_outlasts_a_kill(desk, smtp, monkeypatch, write):
    action = desk.propose(
        UPDATE, event_id=desk.add(entry(*MINE)), calendar="Team", start_time="3pm"
    )
    at_write(monkeypatch, desk.calendar, write, error=Killed)
    with pytest.raises(Killed):
        desk.rig.decide(action, "approve")
    assert len(desk.events()) == 1
    assert (later(desk, action).status, places(desk), len(smtp.mails)) == (
        "done",
        [("Team", 15)],
        1,
    )


def test_the_change_that_failed_after_a_move_can_be_proposed_again(desk, monkeypatch):
    def refuse():
        raise Declined("The server said no.")

    action = desk.propose(UPDATE, event_id=desk.add(entry()), calendar="Team", start_time="3pm")
    at_write(monkeypatch, desk.calendar, 2, before=refuse)
    action = desk.rig.decide(action, "approve")
    assert (action.status, places(desk)) == ("partial", [("Team", 10)])
    assert "The other changes were not made." in action.receipt.summary
    desk.rig.decide(
        propose_again(desk.rig.service, action.id, action.revision, {}, OWNER), "approve"
    )
    assert places(desk) == [("Team", 15)]


def test_a_calendar_that_has_the_event_already_loses_nothing(desk):
    action = desk.propose(UPDATE, event_id=desk.add(entry()), calendar="Team", title="Audit")
    create(desk.calendar, "Team", "twin", ics(entry(start="20270112T1200", end="20270112T1300")))
    assert desk.rig.decide(action, "approve").status in ("failed", "pending")
    assert places(desk) == [("Calendar", 10), ("Team", 12)]


def test_a_move_that_cannot_be_made_gets_no_card(desk):
    shared = desk.add(entry(uid="a"), entry(uid="b"), name="two")
    assert "shares its file" in desk.refusal(UPDATE, event_id=shared, calendar="Team")
    desk.add(entry(title="Audit"))
    create(desk.calendar, "Team", "twin", ics(entry(start="20270112T1200", end="20270112T1300")))
    [audit] = [event.id for event in desk.events() if event.title == "Audit"]
    assert "has this event already" in desk.refusal(UPDATE, event_id=audit, calendar="Team")


def test_the_later_part_of_a_series_can_go_but_not_one_occurrence(desk):
    target = third(desk)
    refusal = desk.refusal(UPDATE, event_id=target["event_id"], calendar="Team")
    assert "One occurrence cannot be in another calendar" in refusal
    desk.do(UPDATE, **target, calendar="Team")
    assert places(desk) == [("Calendar", 10)] * 2 + [("Team", 10)] * 2


@pytest.mark.parametrize("desk", ["cyrus"], indirect=True)
def test_a_server_that_schedules_cancels_nothing_for_a_move_or_a_new_series(desk, cyrus, smtp):
    weekly = {"start_time": "12 January 10am", "repeat": "FREQ=WEEKLY;COUNT=4", "attendees": GUESTS}
    desk.do("create_calendar_event", title="Review", **weekly)
    known = len(cyrus.mailed)
    whole = {"event_id": desk.events()[0].id, "whole_series": True}
    desk.do(UPDATE, **whole, calendar="Team", reminders=[10])
    assert (places(desk), cyrus.mailed[known:]) == ([("Team", 10)] * 4, [])

    rest = {"event_id": desk.events()[2].id, "and_following": True}
    desk.do(UPDATE, **rest, start_time="3pm", note="The room is taken.")
    assert desk.times() == SPLIT
    assert sorted(cyrus.mailed[known:]) == sorted([("REQUEST", guest) for guest in GUESTS] * 2)
    [note] = smtp.mails
    assert text(note).startswith("The room is taken.")
