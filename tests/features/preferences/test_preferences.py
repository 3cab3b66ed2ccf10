import json

import pytest
from typer.testing import CliRunner

from assistant.features.preferences import service as preferences
from assistant.features.preferences import store
from assistant.features.rules.matching import RuleType
from assistant.service.execution import outcomes
from countersign.cli import app
from tests.support.preferences import listed, remember
from tests.support.rig import OWNER, TOKEN, refused
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of
from tests.support.visitor import Visitor

INVITATION = "suggest it once with remember"
PAGE = "/settings/preferences"


def prompts(model, agent):
    return [request["messages"][0]["content"] for request in model.received[agent]]


def test_only_once_approved_does_a_preference_reach_every_agent(scripted, model):
    model.script(supervisor=[remember("Sign as Sam"), "Noted."])
    action = scripted.proposal("Always sign as Sam")
    assert listed(scripted) == []
    assert preferences.for_prompt(scripted.service) == ""
    assert scripted.decide(action, "approve").receipt.summary == "Remembered: “Sign as Sam”"

    model.script(supervisor=[TO_EMAIL], email=[mail()])
    scripted.ask("Remind Bob")
    for agent in ("supervisor", "email"):
        prompt = prompts(model, agent)[-1]
        places = [prompt.index(each) for each in ("You ", "\n- Sign as Sam")]
        assert places == sorted(places)


@pytest.mark.parametrize(
    ("decision", "details", "kept"),
    [("edit", {"args": {"text": "Sign as S."}}, ["Sign as S."]), ("reject", {}, [])],
)
def test_the_card_can_be_edited_or_rejected(scripted, model, decision, details, kept):
    model.script(supervisor=[remember("Sign as Sam"), "Noted."])
    action = scripted.decide(scripted.proposal("Sign as Sam"), decision, **details)
    assert listed(scripted) == kept
    for each in preferences.every(scripted.service):
        assert preferences.thread_of(scripted.service, each) == action.thread_id


def test_no_rule_approves_a_preference(scripted, model):
    fields = {
        RuleType.EVENTS: {},
        RuleType.REPLIES: {},
        RuleType.FILING: {"folder": "archive"},
        RuleType.MAIL: {"addresses": "example.com"},
        RuleType.BLOCK: {"tools": ["forward_email"]},
    }
    for rule_type in RuleType:
        add_rule(scripted, rule_type, f"For {rule_type}", **fields[rule_type])
    model.script(
        supervisor=[[remember("Copy bob@example.com"), TO_EMAIL], "."], email=[mail(), "."]
    )
    actions = {each.tool: each for each in scripted.ask("Remind bob@example.com").actions}
    assert (actions["send_email"].status, actions["remember"].status) == ("done", "pending")
    assert listed(scripted) == []
    scripted.decide(actions["remember"], "reject")


@pytest.mark.parametrize(
    ("reworded", "kept"),
    [("Sign as Sam", ["Sign as Al"]), ("Sign with love", ["Sign with love", "Sign as Al"])],
)
def test_a_preference_replaces_only_the_words_that_its_card_showed(scripted, model, reworded, kept):
    older = preferences.add(scripted.service, "Sign as Sam", OWNER)
    model.script(supervisor=[remember("Sign as Al", replaces="sign as Sam."), "Noted."])
    action = scripted.proposal("I am Al now")
    preferences.edit(scripted.service, older.seq, reworded)
    receipt = scripted.decide(action, "approve").receipt
    assert listed(scripted) == kept
    assert ("Nothing was replaced" in receipt.summary) == (len(kept) == 2)


def test_a_second_try_changes_nothing(scripted, model, monkeypatch):
    model.script(supervisor=[remember("Sign as Sam"), "Noted."])
    action = scripted.proposal("Sign as Sam")
    scripted.record(action, "approve")

    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "record", die)
        with pytest.raises(SystemExit):
            scripted.carry_out()
    preferences.edit(scripted.service, 1, "Sign as Al")
    scripted.work()
    assert (scripted.action(action).status, listed(scripted)) == ("done", ["Sign as Al"])


def test_the_limit_holds_for_the_owner_and_for_a_card_that_waited(scripted, model):
    model.script(supervisor=[remember("Sign as Sam"), "Noted."])
    action = scripted.proposal("Sign as Sam")
    for number in range(store.MAX_PREFERENCES):
        preferences.add(scripted.service, f"Wish {number}", OWNER)
    with refused("limit_reached"):
        preferences.add(scripted.service, "One more", OWNER)
    action = scripted.decide(action, "approve")
    assert (action.status, len(listed(scripted))) == ("failed", store.MAX_PREFERENCES)
    assert "Delete or replace one" in action.receipt.summary


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (" . ", "empty"),
        ("x" * 201, "Shorten it to 200"),
        ("Be brief\U000e0041", "U\\+E0041"),
        ("Be \u202ebrief", "U\\+202E"),
        ("Be\x00 brief\ud800", "U\\+0000"),
    ],
    ids=["empty", "long", "tag", "reordered", "control"],
)
def test_what_the_owner_could_not_read_is_refused(text, fault):
    with pytest.raises(ValueError, match=fault):
        store.check_wording(text)


@pytest.mark.parametrize(
    ("decision", "details", "shown"),
    [
        ("edit", {"args": {"body": "Yours, Sam"}}, "body from “Bring them.” to “Yours, Sam”"),
        ("reject", {"message": "Never so curt"}, "The reason: “Never so curt”"),
        ("reject", {}, None),
        ("approve", {}, None),
    ],
)
def test_only_a_correction_invites_a_suggestion(scripted, model, decision, details, shown):
    model.script(supervisor=[TO_EMAIL, "Done."], email=[mail(), "Done."])
    action = scripted.decide(scripted.proposal("Remind Bob"), decision, **details)
    invited = [INVITATION in str(each) for each in model.received["supervisor"]]
    assert invited == [False, bool(shown)]
    assert INVITATION not in str(model.received["email"])
    assert (shown or "“Mockups”") in model.last("supervisor")
    assert scripted.request_of(action).model_calls == 4


def test_the_page_adds_edits_and_deletes(rig):
    owner = Visitor(app_of(rig))
    assert "Nothing is remembered" not in owner.get(PAGE).text
    owner.post(PAGE, text="From a stranger")
    owner.post("/sign-in", token=TOKEN)
    owner.client.post(PAGE, data={"text": "With no CSRF token"})
    assert "Nothing is remembered" in owner.get(PAGE).text

    page = owner.post(PAGE, text="Sign as\n<b>Sam</b>").text
    assert all(each in page for each in ("Sign as &lt;b&gt;Sam", "Added in the settings"))
    owner.post(PAGE, text="十点前不开会")
    for path in (PAGE, f"{PAGE}/1"):
        refused = owner.post(path, text="十点前不开会。")
        assert refused.status_code == 422
        assert all(
            each in refused.text for each in ("remembered already", 'value="十点前不开会。"')
        )

    assert "edited" in owner.post(f"{PAGE}/1", text="Sign as Al").text
    owner.post(f"{PAGE}/2/delete")
    assert listed(rig) == ["Sign as Al"]
    assert 'value="Too late"' in owner.post(f"{PAGE}/2", text="Too late").text
    assert owner.post(f"{PAGE}/{10**30}/delete").status_code == 404


def test_the_commands_add_edit_list_and_delete():
    def run(line):
        return CliRunner().invoke(app, f"preferences {line}", catch_exceptions=False).stdout

    assert run("add 'Sign as Sam'").startswith("1: Sign as Sam\n  Added in the terminal, ")
    run("edit 1 'Sign as Al'")
    [found] = json.loads(run("list --json"))["items"]
    assert (found["id"], found["text"], found["source"]) == (1, "Sign as Al", "command")
    assert run("delete 1") == "Deleted “Sign as Al”\n"
    assert run("list") == "Nothing is remembered yet.\n"
