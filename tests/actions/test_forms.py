from assistant.actions import forms
from tests.support.rig import EVENT


def test_a_field_left_alone_keeps_a_time_that_its_text_could_not_name(rig):
    rig.decide(rig.proposal("Schedule a shift on 31 October from 1am to 5am"), "approve")
    repeated_hour = {"start_time": "2027-10-31T02:30+01:00", "end_time": "2027-10-31T04:00"}
    action = rig.decide(rig.proposal(EVENT), "edit", args=repeated_hour)
    zone = rig.service.accounts.owner.zone
    typed = {field.name: field.text for field in forms.fields(action, zone)} | {"title": "Night"}

    action = rig.decide(action, "edit", args=forms.changes(action, zone, typed))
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
