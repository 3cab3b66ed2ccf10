"""Taking back on the pages, through the API and in the terminal."""

import json

from typer.testing import CliRunner

from assistant.service.reading import queries
from countersign import cli
from tests.support.plans import EVENT, MAIL, approved
from tests.support.visitor import parsed, words


def reverse_of(rig, action):
    return queries.action(rig.service, rig.action(action).reversed_by)


def test_the_api_gives_a_card_or_the_reason(rig, api):
    event, mail = approved(rig, EVENT, MAIL)

    def reverse(action):
        return api.post(f"/api/v1/actions/{action.id}/reverse", json={"revision": action.revision})

    made, refusal = reverse(event), reverse(mail)
    assert (made.status_code, made.json["status"]) == (201, "pending")
    assert (made.json["reverses"], made.json["recipients"]) == (event.id, ["bob@example.com"])
    assert api.get(made.location).json["id"] == reverse(event).json["id"]
    assert (refusal.status_code, refusal.json["code"]) == (409, "irreversible")
    assert refusal.json["detail"] == "A sent mail cannot be recalled."

    whole = api.post(f"/api/v1/requests/{event.request_id}/reverse").json
    assert [each["id"] for each in whole["actions"]] == [made.json["id"]]
    assert whole["irreversible"] == [{"id": mail.id, "reason": refusal.json["detail"]}]
    shown = api.get(f"/api/v1/requests/{event.request_id}").json["actions"]
    assert [(each["reversal"], each["irreversible"]) for each in shown] == [
        ("asked", None),
        (None, refusal.json["detail"]),
    ]


def test_a_button_leads_to_the_card_and_the_original_shows_what_came_of_it(rig, owner):
    event, _ = approved(rig, EVENT, MAIL)
    thread = f"/threads/{event.thread_id}"
    assert "A sent mail cannot be recalled." in owner.get(thread).text

    page = owner.form(thread, "Take back").send()
    assert "Cancellation to" in page.text
    assert "The assistant says" not in page.text
    assert not parsed(owner.get(thread)).xpath("//button[starts-with(., 'Take back')]")
    edit = parsed(page).xpath("//a[. = 'Edit']/@href")[0]
    owner.form(edit, "Save and approve").send(note="Sorry.")
    rig.work()
    assert reverse_of(rig, event).effect.args["note"] == "Sorry."

    shown = parsed(owner.get(thread))
    assert words(shown.xpath(f"//*[@id='{event.id}']//*[contains(@class, 'badge')]")[0]) == (
        "Taken back"
    )
    assert "Event proposed for taking back by you on this page" in words(shown)
    assert "Done, and taken back" in owner.get("/requests").text


def test_a_plans_button_says_what_stays_and_a_refusal_says_why(rig, owner):
    event, _ = approved(rig, EVENT, MAIL)
    page = owner.form("/requests", "Take back the whole plan").send()
    assert "Mail “Agenda” cannot be taken back." in words(parsed(page))

    owner.form(page, "Reject").send()
    next((rig.home / "calendar").rglob("*.ics")).unlink()
    for button in ("Take back", "Take back the whole plan"):
        refusal = owner.form(f"/actions/{event.id}", button).send()
        assert "The event is no longer in the calendar." in refusal.text


def test_the_command_prints_the_cards_and_what_stays(rig, monkeypatch):
    monkeypatch.setattr(cli.reversing, "open_app", lambda: rig.app)
    event, mail = approved(rig, EVENT, MAIL)

    def run(*args):
        return CliRunner().invoke(cli.app, ["reverse", *args])

    whole = run(event.request_id).stdout
    assert "(pending, revision 1)" in whole
    assert "A sent mail cannot be recalled." in whole.splitlines()[-1]
    assert json.loads(run(event.id, "--json").stdout)["reverses"] == event.id
    assert str(run(mail.id).exception) == "A sent mail cannot be recalled."
