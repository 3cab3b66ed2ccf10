import json
import re

import pytest
from typer.testing import CliRunner

from assistant.accounts import NO_MAILBOX
from assistant.features.triage import entries
from assistant.features.triage import service as triage
from assistant.service.decisions import setbacks
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.requests import submit
from countersign.cli import app
from tests.support.model_server import Http
from tests.support.rig import OWNER, TOKEN
from tests.support.showcase import app_of
from tests.support.triage import Switchable, reply, verdict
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
    assert "Triage is off." in owner.post("/triage/off").text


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
    assert run("off") == f"Triage is off.\n{NO_MAILBOX}\nInstructions: Be brief.\n"
    [listed] = json.loads(run("list", "--json"))["items"]
    assert listed["note"] == "No draft was made, because triage was turned off."
    assert f"triage retry {message_id}" in run("list")
    assert "1 mail waits" in run("retry", message_id)
    local_desk.model.script(email=[reply(message_id)])
    local_desk.work()
    assert "[Draft waits for you]" in run("list")


def test_with_a_server_for_sending_and_no_mailbox_triage_says_that_it_sees_no_mail(
    local_desk, monkeypatch
):
    monkeypatch.setattr("countersign.cli.triage.open_app", lambda: local_desk.rig.app)
    page = signed_in(local_desk.rig).post("/triage", turn="on").text
    assert NO_MAILBOX in page
    assert "sorts the mail" not in page
    for command in ("on", "status"):
        assert NO_MAILBOX in CliRunner().invoke(app, ["triage", command]).stdout


def test_with_a_mailbox_it_does_not(desk):
    page = signed_in(desk.rig).post("/triage", turn="on").text
    assert NO_MAILBOX not in page
    assert "sorts the mail" in page


def row(desk):
    [each] = desk.listed()
    return each.label, each.note


def test_a_row_follows_its_reply_through_a_refusal_to_its_delivery(local_desk, smtp):
    desk = local_desk
    desk.turn_on()
    Switchable(desk.model, "respond")
    desk.deliver("Lunch?")
    desk.sort()
    assert row(desk) == ("Working", "The draft is being written.")
    desk.work()
    assert row(desk) == ("Draft waits for you", None)
    smtp.refuse["ann@example.com"] = "550 No such user"
    failed = desk.rig.decide(desk.cards()[0], "approve")
    desk.work()
    assert row(desk) == ("Not sent", failed.receipt.summary)
    smtp.refuse.clear()
    again = setbacks.propose_again(desk.service, failed.id, failed.revision, {}, OWNER)
    assert row(desk) == ("Draft waits for you", "It was proposed again.")
    desk.rig.decide(again, "approve", send_at="Friday 9am")
    assert row(desk) == ("Set for later", "It goes on Friday 8 January 2027, 09:00.")
    desk.rig.clock.pass_(days=2)
    desk.work()
    assert row(desk) == ("Sent", None)


@pytest.mark.parametrize("ending", ["rejected", "expired", "withdrawn"])
def test_a_row_says_why_its_draft_was_not_sent(local_desk, ending):
    desk = local_desk
    desk.turn_on()
    Switchable(desk.model, "respond")
    message_id = desk.deliver("Lunch?")
    desk.work()
    if ending == "rejected":
        desk.rig.record(desk.cards()[0], "reject")
    elif ending == "expired":
        desk.restart(expire_days=1)
        desk.rig.clock.pass_(days=2)
        remind_and_expire(desk.service)
    else:
        desk.correct(message_id, "ignore")
    desk.work()
    [each] = desk.listed()
    assert (each.draft, each.label) == (ending, f"Draft {ending}")
    assert each.note == desk.rig.request_of(desk.rig.history()[-1]).actions[0].message


@pytest.mark.parametrize("where", ["conversation", "row"])
def test_a_row_forgets_a_failure_once_its_request_is_retried(local_desk, where):
    desk = local_desk
    desk.turn_on()
    message_id = desk.deliver("Lunch?")
    desk.model.script(triage=[verdict("respond")], email=[Http(400), reply(message_id)])
    desk.work()
    assert row(desk)[0] == "No draft"
    if where == "row":
        signed_in(desk.rig).post(f"/triage/{message_id}/retry")
    else:
        submit.retry(desk.service, desk.rig.history()[-1].request_id, OWNER)
    desk.work()
    assert row(desk) == ("Draft waits for you", None)
