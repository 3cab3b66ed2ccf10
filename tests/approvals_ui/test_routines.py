import re
from dataclasses import replace

import lxml.html
import pytest

from assistant.features.routines import service as routines
from assistant.ledger import bulletins
from assistant.service.reading.change_feed import ChangeFeed
from tests.support.rules_and_tokens import add_token, client_for

ROUTINES = "/api/v1/routines"
FIELDS = ("repeat", "weekday", "time", "at", "cron")
AGENDA = "What is on my calendar today?"


def test_a_routine_is_made_paused_run_and_deleted_through_the_api(api):
    made = api.post(ROUTINES, json={"text": AGENDA, "cron": "0 7 * * 1-5"})
    assert made.status_code == 201
    assert api.get(made.location).json == made.json
    assert made.json == {
        "id": made.json["id"],
        "text": AGENDA,
        "cron": "0 7 * * 1-5",
        "at": None,
        "description": "At 07:00 on Monday through Friday",
        "status": "active",
        "note": None,
        "next_runs": [f"2027-01-{day}T07:00:00+01:00" for day in ("07", "08", "11")],
        "last_request_id": None,
        "created_at": "2027-01-06T10:00:00+01:00",
    }
    paused = api.post(f"{made.location}/pause").json
    assert (paused["status"], paused["next_runs"]) == ("paused", [])
    assert api.post(f"{made.location}/resume").json == made.json

    run = api.post(f"{made.location}/run")
    assert (run.status_code, api.get(run.location).json["text"]) == (202, AGENDA)
    assert api.post(f"{made.location}/run").json["code"] == "routine_busy"

    once = api.post(ROUTINES, json={"text": AGENDA, "at": "tomorrow at 9am"}).json
    first = api.get(f"{ROUTINES}?limit=1").json
    [older] = api.get(f"{ROUTINES}?cursor={first['next']}").json["items"]
    assert (first["items"], older["last_request_id"]) == ([once], run.json["id"])
    assert [api.delete(made.location).status_code for _ in range(2)] == [204, 404]


def test_the_api_refuses_bad_routines_and_named_tokens(api, app, rig, monkeypatch):
    good = {"text": AGENDA, "cron": "0 7 * * *"}
    for change, field in [
        ({"text": " "}, "text"),
        ({"cron": "0 7 * * \ud800"}, "cron"),
        ({"at": "tomorrow at 9am"}, "cron"),
        ({"cron": None, "at": "9999-12-31T23:59-12:00"}, "at"),
    ]:
        refused = api.post(ROUTINES, json=good | change)
        assert (refused.status_code, list(refused.json["errors"])) == (422, [field])
    script = client_for(app, add_token(rig, scopes=["submit", "read"])[1])
    assert script.post(ROUTINES, json=good).status_code == script.get(ROUTINES).status_code == 403
    monkeypatch.setattr("assistant.features.routines.store.MAX_ROUTINES", 1)
    made, full = (api.post(ROUTINES, json=good) for _ in range(2))
    assert (made.status_code, full.status_code, full.json["code"]) == (201, 409, "limit_reached")


def test_the_api_edits_a_routine_and_names_every_fault(api):
    made = api.post(ROUTINES, json={"text": AGENDA, "cron": "0 7 * * 1-5"})
    refused = api.patch(made.location, json={"text": " ", "at": "yesterday at 9am"})
    assert (refused.status_code, set(refused.json["errors"])) == (422, {"text", "at"})
    assert api.patch(made.location, json={"text": "New"}).json == made.json | {"text": "New"}
    once = api.patch(made.location, json={"at": "tomorrow at 9am"}).json
    assert (once["id"], once["text"], once["cron"]) == (made.json["id"], "New", None)
    assert once["next_runs"] == ["2027-01-07T09:00:00+01:00"]
    assert api.patch(f"{ROUTINES}/rtn_0", json={"text": "New"}).status_code == 404


@pytest.mark.parametrize(
    ("timing", "repeat"),
    [
        ({"cron": "5 7 * * 1-5"}, "weekdays"),
        ({"cron": "0 18 * * *"}, "daily"),
        ({"cron": "00 9 * * 0"}, "weekly"),
        ({"cron": "*/30 9-17 * * *"}, "cron"),
        ({"at": "2027-01-07T09:00:30"}, "once"),
    ],
)
def test_saving_only_a_new_text_on_the_page_keeps_the_schedule(owner, rig, timing, repeat):
    routine = routines.add(rig.service, AGENDA, **timing)
    path = f"/routines/{routine.id}"
    form = next(f for f in lxml.html.fromstring(owner.get(path).text).forms if "repeat" in f.fields)
    shown = {name: value for name, value in form.form_values() if name.split(".")[0] in FIELDS}
    assert shown["repeat"] == repeat
    rig.clock.pass_(days=2)
    assert "The routine is saved" in owner.post(path, **shown, text="New").text
    assert routines.get(rig.service, routine.id) == replace(routine, text="New")


@pytest.mark.parametrize("fault", [{"time": "25:00"}, {"repeat": "once", "at.day": "2020-01-01"}])
def test_the_page_shows_all_of_a_routines_faults_at_once(owner, rig, fault):
    for path in ("/routines", f"/routines/{routines.add(rig.service, AGENDA, at='5pm').id}"):
        refused = owner.post(path, text=" ", **fault)
        assert (refused.status_code, refused.text.count('class="error"')) == (422, 2)


def test_a_second_run_is_refused_on_the_usual_page_with_a_link_to_the_first(owner, rig):
    path = f"/routines/{routines.add(rig.service, AGENDA, cron='0 7 * * *').id}/run"
    thread = owner.post(path).request.path
    refused = owner.post(path)
    page = lxml.html.fromstring(refused.text)
    [link] = page.xpath("//*[@role='alert'][contains(., 'still under way')]/a/@href")
    assert (refused.status_code, link.partition("#")[0]) == (409, thread)
    assert page.xpath("//nav[@id='nav']")


def test_the_page_makes_routines_without_cron_and_keeps_what_was_typed(owner, stranger):
    for fields, words in [
        ({"repeat": "daily", "time": "18:30"}, "At 18:30 every day"),
        ({"repeat": "weekdays"}, "Next: 7 Jan 2027, 07:00"),
        ({"repeat": "weekly", "weekday": "Sunday"}, "At 07:00 on Sunday"),
        ({"repeat": "once", "at": "Friday at 9am"}, "Once, on Friday 8 January 2027, 09:00"),
    ]:
        assert words in owner.post("/routines", text="<b>Brief</b> me", **fields).text
    refused = owner.post("/routines", text="Keep this", time="25:00")
    assert (refused.status_code, "<b>" in refused.text) == (422, False)
    assert "Keep this" in refused.text
    assert "Give a time of day" in refused.text
    assert "Brief" not in stranger.get("/routines").text


def test_the_page_pauses_runs_and_deletes_and_the_queue_shows_the_result(owner, rig):
    path = f"/routines/{routines.add(rig.service, AGENDA, cron='0 7 * * *').id}"
    assert "You paused it." in owner.post(f"{path}/pause").text
    assert "Next: " in owner.post(f"{path}/resume").text
    thread = owner.post(f"{path}/run").request.path
    rig.work()
    routines.fire_due(rig.service)
    assert f'<a href="{thread}" dir="auto">A routine has run</a>' in owner.get("/").text
    assert thread in owner.get("/routines").text
    assert "There are no routines" in owner.post(f"{path}/delete").text


@pytest.mark.parametrize(("button", "left"), [(0, ["Third"]), (1, ["Third", "First"])])
def test_dismissing_spares_the_bulletins_that_were_not_meant(owner, rig, button, left):
    def post(text):
        with rig.service.write() as tx:
            bulletins.post(tx, text, "News", f"<{text}>", "/triage")

    post("First")
    post("Second")
    dismiss = re.findall(r'action="(/bulletins/.+?)"', owner.get("/").text)[button]
    post("Third")
    before = ChangeFeed(rig.ledger).snapshot().version
    assert re.findall(r"&lt;(\w+)&gt;", owner.post(dismiss).text) == left
    assert ChangeFeed(rig.ledger).snapshot().version != before
