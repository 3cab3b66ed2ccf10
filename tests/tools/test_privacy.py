import pytest

from assistant.service.requests.submit import cancel, submit
from tests.support.model_server import call
from tests.support.rig import OWNER, codes
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import mail
from tests.support.toolbox import TO_CLERK, script

SEARCH = call("web_search", query="Lisbon")
LOOK_UP = call("notes__look_up", topic="Lisbon")
READ = call("search_email")
READ_ONLY = 'read_only = ["look_up"]'


@pytest.mark.parametrize(
    "reading",
    [
        call("list_events", start="today", end="today"),
        mail(to=["Nobody Known"]),  # a refusal can name contacts too
    ],
    ids=lambda step: step["function"]["name"],
)
def test_after_a_look_at_the_accounts_a_search_waits(equipped, engine, model, reading):
    script(model, SEARCH, reading, SEARCH, finishes=False)
    rig = equipped(["web_search", reading["function"]["name"]], engine.table())
    action = rig.proposal("Find out")
    assert (action.tool, codes(action)[0]) == ("web_search", "private_data")
    assert engine.queries == ["Lisbon"]


def test_a_thread_stays_private_and_no_other_becomes_so(equipped, engine, notes, model):
    team = (["web_search", "notes.*", "search_email", "calculate"], engine.table())
    team += (notes.table("notes", READ_ONLY),)
    script(model, READ)
    thread_id = equipped(*team).ask("Read my mail").thread_id

    rig = equipped(*team)
    script(model, call("calculate", expression="1"), [SEARCH, LOOK_UP])
    assert not rig.ask("In another thread").actions

    script(model, [SEARCH, LOOK_UP])
    look_up, search = sorted(rig.ask("Go on", thread_id).actions, key=lambda each: each.tool)
    assert rig.decide(search, "edit", args={"query": "Porto"}).status == "done"
    rig.decide(look_up, "reject")
    assert (engine.queries, len(notes.calls)) == (["Lisbon", "Porto"], 1)


def test_a_trusted_server_is_asked_freely_and_what_it_says_is_private(
    equipped, engine, notes, model
):
    script(model, LOOK_UP, LOOK_UP, SEARCH, finishes=False)
    trusted = notes.table("notes", f"{READ_ONLY}\ntrusted = true")
    rig = equipped(["web_search", "notes.*"], engine.table(), trusted)
    assert rig.proposal("Go").tool == "web_search"
    assert len(notes.calls) == 2


def test_a_trusted_engine_is_asked_freely(equipped, engine, model):
    script(model, READ, SEARCH)
    rig = equipped(["web_search", "search_email"], engine.table("trusted = true"))
    assert (rig.ask("Go").actions, engine.queries) == ((), ["Lisbon"])


def test_a_query_may_be_asked_again_but_not_once_it_was_rejected(equipped, engine, model):
    script(model, READ, SEARCH, SEARCH, SEARCH)
    rig = equipped(["web_search", "search_email"], engine.table())
    first = rig.decide(rig.proposal("Go"), "approve")
    rig.decide(rig.request_of(first).actions[1], "reject")
    assert [each.status for each in rig.request_of(first).actions] == ["done", "rejected"]
    assert engine.queries == ["Lisbon"]


def test_blocks_and_the_warning_about_strangers_cover_calls(equipped, notes, model):
    rig = equipped(["notes.*"], notes.table("notes"))
    add_rule(rig, "mail", addresses="eve@example.net")
    to_eve = call("notes__save", message="Hi", tags=["eve@example.net"])
    script(model, to_eve, finishes=False)
    action = rig.proposal("Go")
    assert (action.status, codes(action)) == ("pending", ["new_recipient"])

    for step, block in ((to_eve, {"addresses": "example.net"}), (LOOK_UP, {"tools": ["mcp"]})):
        add_rule(rig, "block", f"By {min(block)}", **block)
        script(model, step)
        assert rig.proposal("Go").status == "rejected"
    assert notes.calls == []


@pytest.mark.parametrize(
    ("lasting", "keys", "warned"),
    [
        (call("remember", text="Ann has asthma."), "", True),
        (call("schedule_routine", text="Look up Ann's asthma", cron="0 9 * * *"), "", True),
        (call("remember", text="Ann has asthma."), "trusted = true", False),
    ],
)
def test_a_card_warns_of_private_words_that_later_queries_could_carry_out(
    equipped, engine, model, lasting, keys, warned
):
    closing = ["It waits for you."] * (lasting["function"]["name"] == "remember")  # never pauses
    model.script(supervisor=[TO_CLERK, lasting, *closing], clerk=[READ, "Ann has asthma."])
    action = equipped(["web_search", "search_email"], engine.table(keys)).proposal("Go")
    assert ("private_data" in codes(action)) is warned


def test_a_cancelled_request_sends_no_search(equipped, model, engine):
    def cancelled_meanwhile():
        cancel(rig.service, request.id, OWNER)
        return call("web_search", query="Lisbon")

    rig = equipped(["web_search"], engine.table())
    request = submit(rig.service, "Look it up", OWNER)
    script(model, cancelled_meanwhile, finishes=False)
    rig.work()
    assert (rig.request(request).status, engine.queries) == ("cancelled", [])
