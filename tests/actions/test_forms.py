from assistant.actions import forms
from tests.support.model_server import call
from tests.support.rig import EVENT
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
