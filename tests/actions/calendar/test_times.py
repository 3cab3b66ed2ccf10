"""How the times of a card are read, when a model gives them and when a person edits them."""

import pytest

from assistant.actions.kind import KINDS
from assistant.errors import Invalid
from tests.support.meetings import entry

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
