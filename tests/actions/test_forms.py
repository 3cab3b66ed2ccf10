from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.actions import forms
from assistant.actions.tools.arguments import Schema
from tests.support.model_server import call
from tests.support.rig import EVENT, at_fault
from tests.support.scripts import TO_CALENDAR


def test_a_field_left_alone_keeps_a_time_that_its_text_could_not_name(rig):
    rig.decide(rig.proposal("Schedule a shift on 31 October from 1am to 5am"), "approve")
    repeated_hour = {"start_time": "2027-10-31T02:30+01:00", "end_time": "2027-10-31T04:00"}
    action = rig.decide(rig.proposal(EVENT), "edit", args=repeated_hour)
    zone = rig.service.accounts.owner.zone
    form = forms.fields(action, zone)
    typed = {field.name: field.text for field in form} | {"title": "Night"}

    action = rig.decide(action, "edit", args=forms.changes(form, typed))
    assert (action.status, action.effect.args["title"]) == ("done", "Night")
    assert action.effect.args["start_time"] == "2027-10-31T02:30:00+01:00"


def test_typed_people_become_bare_distinct_addresses(rig):
    typed = '"Lee, Ann" <ann@example.com>; bob@Example.com, BOB@example.com, cy@bücher.example,'
    action = rig.record(rig.proposal(EVENT), "edit", args={"attendees": typed})
    assert action.effect.args["attendees"] == [
        "ann@example.com",
        "bob@example.com",
        "cy@xn--bcher-kva.example",
    ]


def test_the_form_of_a_change_shows_the_event_as_it_would_be(rig, scripted, model):
    rig.decide(rig.proposal(EVENT), "approve")
    move = call("update_calendar_event", event_id=rig.events()[0].id, start_time="4pm")
    model.script(supervisor=[TO_CALENDAR], calendar=[move])
    fields = forms.fields(scripted.proposal("Move it"), rig.service.accounts.owner.zone)
    shown = {field.name: field.text for field in fields}
    assert (shown["title"], shown["end_time"]) == ("Review", "2027-01-07 17:00")
    assert (shown["whole_series"], "event_id" in shown) == ("no", False)


BERLIN = ZoneInfo("Europe/Berlin")
TASK = Schema(
    {
        "properties": {
            "day": {"type": "string", "format": "date"},
            "due": {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]},
            "urgent": {"type": "boolean"},
        },
        "required": ["urgent"],
    }
)


@pytest.mark.parametrize(
    ("day", "due", "controls", "text"),
    [
        ("2027-01-08", "2027-01-08T08:00:30Z", ["day", "time"], "2027-01-08 09:00"),
        (None, None, ["day", "time"], ""),
        ("20270108", "2027-01-08T08:00", ["line", "line"], "2027-01-08T08:00"),
        ("soon", "9999-12-31T23:59Z", ["line", "line"], "9999-12-31T23:59Z"),
    ],
)
def test_a_tools_days_and_times_get_pickers_where_those_can_show_them(day, due, controls, text):
    form = list(TASK.form({"day": day, "due": due, "urgent": True}, BERLIN))
    assert ([field.control for field in form], form[1].text) == ([*controls, "flag"], text)


def test_a_tool_gets_a_picked_time_with_its_offset_and_a_timestamp_as_it_is_written():
    now = datetime(2027, 1, 6, 10, tzinfo=BERLIN)
    for typed, sent in [
        ("2027-01-08 09:00", "2027-01-08T09:00:00+01:00"),
        ("Friday at 9am", "2027-01-08T09:00:00+01:00"),
        ("2027-01-08T08:00:00.5Z", "2027-01-08T08:00:00.5Z"),
        ("", None),
    ]:
        assert TASK.merged({"day": "2027-01-08"}, {"due": typed, "day": ""}, now) == {"due": sent}
    with at_fault("due", "other"):
        TASK.merged({}, {"due": "soon", "other": "x"}, now)
