"""Calls as a small model makes them. It is Wednesday 6 January 2027, and work is from 9 to 17."""

import pytest

from assistant.actions.kind import KINDS
from assistant.errors import Invalid
from tests.support.meetings import MINE, desk, entry, open_desk  # noqa: F401
from tests.support.rig import refused

TIMED = [
    ("create_calendar_event", "start_time", {"title": "Review", "end_time": "11"}),
    ("schedule_routine", "at", {"text": "Brief me"}),
    ("follow_up", "deadline", {"body": "Any news?", "awaiting": ["bob@example.com"]}),
]


def resolved(rig, tool, editing=None, **args):
    service = rig.service
    return KINDS[tool].resolve(args, service.now(), service.accounts, editing=editing).arguments()


@pytest.mark.parametrize(("tool", "field", "rest"), TIMED)
def test_an_hour_is_read_within_working_hours_or_else_asked_about(rig, tool, field, rest):
    args = resolved(rig, tool, **rest, **{field: "tomorrow at 10"})
    assert args[field] == "2027-01-07T10:00:00+01:00"
    with refused("unclear") as caught:
        resolved(rig, tool, **rest, **{field: "tomorrow at 8"})
    caught.match("08:00 or 20:00")


def test_a_change_and_an_edit_read_the_hour_alike(desk):
    event_id = desk.add(entry())
    moved = desk.propose("update_calendar_event", event_id=event_id, start_time="3")
    assert "15:00–16:00" in desk.card(moved)["When"]
    edit = moved.effect.args | {"start_time": "at 4"}
    edited = resolved(desk.rig, moved.tool, moved.effect.args, **edit)
    assert edited["start_time"] == "2027-01-12T16:00:00+01:00"


def test_an_unclear_hour_becomes_a_question_for_the_person(desk):
    asked = desk.propose("create_calendar_event", title="Call", start_time="tomorrow at 7")
    assert asked.tool == "ask_user"
    assert asked.effect.args["question"].startswith('Does "tomorrow at 7" mean 07:00 or 19:00?')


@pytest.mark.parametrize(
    ("args", "end"),
    [
        ({}, "2027-01-07T15:00:00+01:00"),
        ({"end_time": "", "attendees": [""], "all_day": ""}, "2027-01-07T15:00:00+01:00"),
        ({"end_time": None, "all_day": True}, "2027-01-08"),
    ],
)
def test_an_event_with_no_end_lasts_an_hour_or_the_day(rig, args, end):
    made = resolved(rig, "create_calendar_event", title="A", start_time="tomorrow 2pm", **args)
    assert made["end_time"] == end


def test_blanks_that_only_pad_a_change_remove_nothing(desk):
    event_id = desk.add(entry(*MINE, "LOCATION:Room 4"))
    change = {"event_id": event_id, "start_time": "3pm", "location": ""}
    assert resolved(desk.rig, "update_calendar_event", **change)["location"] == ""
    padded = resolved(desk.rig, "update_calendar_event", **change, title="", attendees=[])
    assert (padded["location"], padded["attendees"]) == (None, None)


def test_an_unknown_argument_is_answered_with_the_known_ones(rig):
    with pytest.raises(Invalid, match=r"ids: There is no such field\. Use: message_ids, search,"):
        resolved(rig, "file_email", ids=["a"], folder="trash")


@pytest.mark.parametrize(
    ("tool", "name", "limit", "unit"),
    [
        ("file_email", "message_ids", "maxItems", ["a"]),
        ("send_email", "to", "maxItems", ["a@example.com"]),
        ("send_email", "subject", "maxLength", "a"),
        ("remember", "text", "maxLength", "a"),
    ],
)
def test_the_limit_in_the_schema_is_the_one_that_is_checked(rig, tool, name, limit, unit):
    most = KINDS[tool].model_json_schema()["properties"][name][limit]
    with pytest.raises(Invalid) as refusal:
        resolved(rig, tool, **{name: unit * (most + 1)})
    assert refusal.value.fields[name].endswith(f" {most}.")
