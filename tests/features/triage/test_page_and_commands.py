import json
import re

from typer.testing import CliRunner

from assistant.features.triage import entries
from assistant.features.triage import service as triage
from countersign.cli import app
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.triage import verdict
from tests.support.visitor import Visitor


def signed_in(rig):
    owner = Visitor(app_of(rig))
    assert "Sign in" in owner.get("/triage").text
    owner.post("/sign-in", token=TOKEN)
    return owner


def test_the_page_turns_triage_on_lists_verdicts_and_corrects_them(local_desk):
    desk, owner = local_desk, signed_in(local_desk.rig)
    refused = owner.post("/triage", instructions="<Be brief>", hourly_cap="many", turn="on")
    assert refused.status_code == 422
    assert all(w in refused.text for w in ("&lt;Be brief&gt;", "such as 60", "Triage is off."))
    assert "Triage is on." in owner.post("/triage", hourly_cap="30", turn="on").text

    message_id = desk.deliver("<b>Offer</b>")
    desk.model.script(triage=[verdict("ignore", "A <i>pitch</i>.")])
    desk.sort()
    page = owner.get("/triage").text
    assert all(w in page for w in ("&lt;b&gt;Offer", "A &lt;i&gt;pitch", "1 of 30"))
    assert (
        "corrected this from ignore" in owner.post(f"/triage/{message_id}", verdict="notify").text
    )
    assert owner.post(f"/triage/{message_id}", verdict="burn").status_code == 422
    assert owner.post("/triage/nothing", verdict="notify").status_code == 404
    assert "Triage is off." in owner.post("/triage", turn="off").text


def test_verdicts_come_in_pages(rig):
    with rig.ledger.write() as tx:
        sorted_ = {"stage": "done", "verdict": "ignore"}
        entries.add(tx, [{"message_id": f"msg_{number}", **sorted_} for number in range(51)])
    owner = signed_in(rig)
    older = re.search(r'href="(\S+)">Older', owner.get("/triage").text)[1]
    assert re.findall(r'<li id="(\w+)"', owner.get(older).text) == ["msg_0"]


def test_in_basic_mode_triage_says_that_it_needs_a_model(rig):
    owner = signed_in(rig)
    assert "needs a model" in owner.get("/triage").text
    assert owner.post("/triage", turn="on").status_code == 409
    assert "needs a model" in str(CliRunner().invoke(app, ["triage", "on"]).exception)
    assert not triage.status(rig.service).enabled


def test_the_commands_do_what_the_page_does(local_desk, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(app, ["triage", *arguments], catch_exceptions=False).stdout

    monkeypatch.setattr("countersign.cli.triage.open_app", lambda: local_desk.rig.app)
    assert "Instructions: Be brief." in run("on", "--instructions", "Be brief.")
    assert "0 of 9" in run("set", "--hourly-cap", "9")
    message_id = local_desk.deliver("Offer")
    local_desk.model.script(triage=[verdict("ignore", "A pitch.")])
    local_desk.sort()
    assert "A pitch." in run("list")
    assert "waits for its turn" in run("correct", message_id, "respond")
    assert json.loads(run("status", "--json"))["waiting"] == 1
    assert run("off") == "Triage is off.\nInstructions: Be brief.\n"
    [listed] = json.loads(run("list", "--json"))["items"]
    assert listed["note"] == "No draft was made, because triage was turned off."
