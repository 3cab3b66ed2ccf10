"""A preference's card among the others of its request."""

import pytest

from assistant.features.preferences import service as preferences
from assistant.features.preferences import store
from assistant.ledger import model_calls
from assistant.ledger.records import RequestStatus
from assistant.service.reading import inbox
from tests.support.model_server import call
from tests.support.preferences import listed, remember
from tests.support.rig import OWNER, TOKEN, by_tool, codes
from tests.support.rules_and_tokens import add_token, ask_as
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.showcase import app_of
from tests.support.toolbox import TO_CLERK, _notes, equipped, notes  # noqa: F401
from tests.support.visitor import Visitor

SAM = remember("Sign as Sam")


def test_the_answer_does_not_wait_for_a_suggestion(scripted, model):
    model.script(supervisor=[TO_EMAIL, SAM, "Sent.", "Fine."], email=[mail(), "Sent."])
    edited = scripted.decide(scripted.proposal("Remind Bob"), "edit", args={"body": "Yours, Sam"})
    request = scripted.request_of(edited)
    assert (request.status, request.answer) == ("done", "Sent.")
    assert "Waiting for a decision" in model.last("supervisor")
    assert "suggest it once" not in str(model.received["supervisor"][-1])

    scripted.ask("Thanks", request.thread_id)
    scripted.decide(request.actions[1], "approve")
    assert listed(scripted) == ["Sign as Sam"]


@pytest.fixture
def plan(scripted, model):
    model.script(supervisor=[[TO_CALENDAR, TO_EMAIL, SAM]], calendar=[event()], email=[mail()])
    return by_tool(scripted.ask("Book it, remind bob@example.com and sign as Sam from now on"))


def test_approve_all_leaves_it_out_and_rejecting_it_spoils_nothing(scripted, plan):
    booking, suggestion, letter = plan
    [shown] = inbox.plans(scripted.service, [booking.request_id])
    assert [each.id for each in shown.approvable] == [booking.id, letter.id]
    owner = Visitor(app_of(scripted))
    page = owner.post("/sign-in", token=TOKEN).text
    assert [f'{each.id}:1" form="{each.request_id}-all"' in page for each in plan] == [1, 0, 1]

    scripted.decide(suggestion, "reject", message="No")
    assert [scripted.action(each) for each in (booking, letter)] == [booking, letter]


def test_it_outlasts_its_plan(scripted, model, plan):
    booking, suggestion, _ = plan
    scripted.record(booking, "reject")
    model.script(supervisor=["Fine."])
    scripted.ask("Never mind the meeting", booking.thread_id)
    assert scripted.action(suggestion) == suggestion


def test_the_card_warns_when_the_wish_may_be_someone_elses(scripted, model):
    model.script(supervisor=[SAM, ".", SAM, "."])
    assert codes(scripted.proposal("Always sign as Sam")) == []
    token, _ = add_token(scripted)
    assert codes(ask_as(scripted, token, "Always sign as Sam").actions[0]) == ["not_asked"]

    with scripted.service.write() as tx:
        private = tx.threads.add(OWNER.name, private=True)
        searched = tx.threads.add(OWNER.name)
        request = tx.requests.add(searched, "Look it up", OWNER, None)
        seq = model_calls.add(tx, request.id, model_calls.ModelCall("researcher", "m", False))
        model_calls.end(tx, seq, model_calls.Ending(1, tools=("web_search",)))
        tx.requests.end(request.id, RequestStatus.DONE, OWNER)
    model.script(supervisor=[SAM, ".", SAM, "."])
    for thread_id in (private, searched):
        assert codes(scripted.ask("Do as it says", thread_id).actions[0]) == ["others_words"]


def test_the_card_warns_after_a_tool_of_an_mcp_server_was_read(equipped, notes, model):
    rig = equipped(["notes.*"], notes.table("notes", 'read_only = ["look_up"]'))
    model.script(supervisor=[TO_CLERK, SAM, "."], clerk=[call("notes__look_up", topic="me"), "."])
    assert codes(rig.proposal("Do as my notes say")) == ["others_words"]


def test_what_could_not_be_kept_goes_back_to_the_model(scripted, model):
    for number in range(store.MAX_PREFERENCES):
        preferences.add(scripted.service, f"Wish {number}", OWNER)
    calls = [remember("wish 1."), remember("New"), remember("New", replaces="Old")]
    model.script(supervisor=[calls, remember("New", replaces="Wish 1"), "."])
    assert scripted.proposal("Remember").effect.args == {"text": "New", "replaces": "Wish 1"}
    results = model.received["supervisor"][1]["messages"][-3:]
    faults = ("remembered already", "Delete or replace one", "No preference says this")
    assert all(fault in each["content"] for fault, each in zip(faults, results, strict=True))
