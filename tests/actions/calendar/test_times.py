"""How the times of a card are read, when a model gives them and when a person edits them."""

import pytest

from assistant.actions.kind import KINDS
from assistant.errors import Invalid
from assistant.ledger.records import ActionStatus
from assistant.service.decisions.setbacks import propose_again
from tests.support.meetings import entry
from tests.support.plans import plan
from tests.support.rig import OWNER

CREATE, UPDATE = "create_calendar_event", "update_calendar_event"
THURSDAY = {"title": "Call", "start_time": "2027-01-14 15:00", "end_time": "1 hour"}


@pytest.mark.parametrize(
    ("phrase", "booked"), [("4pm", "01-14 16:00-17:00"), ("15 January", "01-15 15:00-16:00")]
)
def test_an_edited_move_takes_what_it_leaves_out_from_the_card(desk, phrase, booked):
    action = desk.propose(UPDATE, event_id=desk.add(entry()), start_time="2027-01-14 15:00")
    desk.rig.decide(action, "edit", args={"start_time": phrase})
    assert desk.times() == [booked]


@pytest.mark.parametrize("card", [{}, {"all_day": True, "end_time": "1 day"}])
def test_a_bare_time_in_an_edit_of_a_new_event_is_on_the_cards_day(desk, card):
    action = desk.propose(CREATE, **THURSDAY | card)
    desk.rig.decide(action, "edit", args={"all_day": False, "start_time": "4pm", "end_time": "5pm"})
    assert desk.times() == ["01-14 16:00-17:00"]


def test_an_edited_end_needs_a_day_if_the_card_has_several(desk):
    action = desk.propose(CREATE, **THURSDAY | {"end_time": "2027-01-16 12:00"})
    with pytest.raises(Invalid) as caught:
        desk.rig.decide(action, "edit", args={"end_time": "4pm"})
    assert list(caught.value.fields) == ["end_time"]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Los_Angeles"])
@pytest.mark.parametrize("end", ["2027-01-14T00:00:00Z", "2027-01-13T23:59:59Z"])
def test_the_edges_of_days_in_utc_mean_those_dates_for_an_all_day_event(open_desk, zone, end):
    desk = open_desk(timezone=zone)
    days = {"start_time": "2027-01-12T00:00:00Z", "end_time": end}
    event_id = desk.add(entry("DTSTART;VALUE=DATE:20270120", start=None))
    created = desk.propose(CREATE, title="Fair", all_day=True, **days)
    for action in (created, desk.propose(UPDATE, event_id=event_id, **days)):
        assert [action.effect.args[name] for name in days] == ["2027-01-12", "2027-01-14"]


@pytest.mark.parametrize("tool", [CREATE, UPDATE])
def test_the_model_is_told_how_an_all_day_end_is_read(tool):
    end = KINDS[tool].model_json_schema()["properties"]["end_time"]
    assert "the day after its last" in end["description"]


def span(action):
    return action.effect.args["start_time"], action.effect.args["end_time"]


@pytest.mark.parametrize(
    ("card", "changes", "wanted"),
    [
        ({}, {"start_time": "10:00"}, ("01-14T10:00:00+01:00", "01-14T11:00:00+01:00")),
        ({}, {"start_time": "18:00"}, ("01-14T18:00:00+01:00", "01-14T19:00:00+01:00")),
        (
            {"end_time": "2027-01-14T15:20:30"},
            {"start_time": "2027-01-15 09:00"},
            ("01-15T09:00:00+01:00", "01-15T09:20:30+01:00"),
        ),
        ({}, {"start_time": "2027-03-28 01:30"}, ("03-28T01:30:00+01:00", "03-28T03:30:00+02:00")),
        ({}, {"start_time": "2027-10-31 01:30"}, ("10-31T01:30:00+02:00", "10-31T02:30:00+02:00")),
        ({"all_day": True, "end_time": "3 days"}, {"start_time": "27 March"}, ("03-27", "03-30")),
        ({}, {"all_day": True, "start_time": "20 January"}, ("01-20", "01-21")),
        ({"end_time": "9 hours"}, {"all_day": True}, ("01-14", "01-15")),
        (
            {"all_day": True, "end_time": "1 day"},
            {"all_day": False, "start_time": "10:00"},
            ("01-14T10:00:00+01:00", "01-14T11:00:00+01:00"),
        ),
        (
            {},
            {"start_time": "10:00", "end_time": "2027-01-14T16:00:00+01:00"},
            ("01-14T10:00:00+01:00", "01-14T16:00:00+01:00"),
        ),
    ],
)
def test_moving_the_start_of_a_new_event_keeps_its_length_unless_an_end_is_given(
    rig, card, changes, wanted
):
    [action] = plan(rig, {"tool": CREATE, **THURSDAY, **card})
    assert span(rig.record(action, "save", args=changes)) == tuple(f"2027-{it}" for it in wanted)


@pytest.mark.parametrize(
    ("card", "booked"),
    [
        ({"title": "Retro"}, "01-12 13:00-14:00"),
        ({"end_time": "noon"}, "01-12 13:00-15:00"),
        ({"start_time": "2027-01-14 15:00", "end_time": "30 minutes"}, "01-14 13:00-13:30"),
    ],
)
def test_moving_the_start_of_a_change_keeps_the_length_on_its_card(desk, card, booked):
    action = desk.propose(UPDATE, event_id=desk.add(entry()), **card)
    desk.rig.decide(action, "edit", args={"start_time": "13:00"})
    assert desk.times() == [booked]


def test_moving_the_start_of_an_all_day_change_keeps_its_days(desk):
    event_id = desk.add(entry("DTSTART;VALUE=DATE:20270120", start=None))
    action = desk.propose(UPDATE, event_id=event_id, end_time="3 days")
    saved = desk.rig.record(action, "save", args={"start_time": "11 January"})
    assert span(saved) == ("2027-01-11", "2027-01-14")


def test_an_event_that_is_proposed_again_at_another_start_keeps_its_length(rig):
    [action] = plan(rig, {"tool": CREATE, **THURSDAY})
    with rig.service.write() as tx:
        for status in (ActionStatus.APPROVED, ActionStatus.RUNNING, ActionStatus.FAILED):
            action = tx.actions.move(action, status, OWNER)
    again = propose_again(rig.service, action.id, action.revision, {"start_time": "10:00"}, OWNER)
    assert span(again) == ("2027-01-14T10:00:00+01:00", "2027-01-14T11:00:00+01:00")
