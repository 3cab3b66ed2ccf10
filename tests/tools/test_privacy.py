from importlib import import_module
from pkgutil import iter_modules

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from assistant.features.preferences import service as preferences
from assistant.ledger.migrations import SCRIPTS
from assistant.ledger.tables import threads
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
    team += (notes.table("notes", f"{READ_ONLY}\npublic = true"),)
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


@pytest.mark.parametrize("tool", ["look_up", "refuse"], ids=["a result", "an error"])
def test_what_any_server_returns_makes_the_thread_private(equipped, engine, notes, model, tool):
    asked = LOOK_UP if tool == "look_up" else call("notes__refuse")
    script(model, asked, SEARCH, finishes=False)
    table = notes.table("notes", f'read_only = ["{tool}"]')
    action = equipped(["web_search", "notes.*"], engine.table(), table).proposal("Go")
    assert (action.tool, codes(action)) == ("web_search", ["private_data"])
    assert (len(notes.calls), engine.queries) == (1, [])


@pytest.mark.parametrize("keys", ["public = true", "public = true\ntrusted = true"])
def test_what_a_public_server_returns_does_not(equipped, engine, notes, model, keys):
    script(model, LOOK_UP, SEARCH)
    table = notes.table("notes", f"{READ_ONLY}\n{keys}")
    rig = equipped(["web_search", "notes.*"], engine.table(), table)
    assert (rig.ask("Go").actions, engine.queries) == ((), ["Lisbon"])


def test_an_approved_calls_receipt_is_private_in_later_requests_too(equipped, engine, notes, model):
    rig = equipped(["web_search", "notes.*"], engine.table(), notes.table("notes"))
    script(model, LOOK_UP)
    look_up = rig.proposal("Go")
    assert codes(look_up) == []  # nothing private has been seen yet
    rig.decide(look_up, "approve")

    script(model, SEARCH, finishes=False)
    [search] = rig.ask("Go on", look_up.thread_id).actions
    assert "Notes on Lisbon" in str(model.received["clerk"][-1])
    assert (codes(search), engine.queries) == (["private_data"], [])


def test_calls_of_one_round_go_freely_and_those_after_it_wait(equipped, engine, notes, model):
    look_ups = [call("notes__look_up", topic=topic) for topic in "abcdef"]
    script(model, [*look_ups, SEARCH], call("web_search", query="Notes on a"), finishes=False)
    rig = equipped(["web_search", "notes.*"], engine.table(), notes.table("notes", READ_ONLY))
    assert rig.proposal("Go").effect.args == {"query": "Notes on a"}
    assert (len(notes.calls), engine.queries) == (6, ["Lisbon"])


def test_the_upgrade_makes_private_the_threads_that_have_called_a_server(
    equipped, engine, notes, model
):
    rig = equipped(["web_search", "notes.*"], engine.table(), notes.table("notes", READ_ONLY))
    asked = []
    for step in (LOOK_UP, SEARCH, call("notes__save", message="Hi")):
        script(model, step, finishes=len(asked) < 2)
        asked.append(rig.ask("Go").thread_id)
    found = (each.name for each in iter_modules([str(SCRIPTS / "versions")]))
    [name] = [name for name in found if name.endswith("_private_results")]
    with rig.service.write() as tx:
        tx.connection.execute(threads.update().values(private=False))  # as the first release did
        with Operations.context(MigrationContext.configure(tx.connection)):
            import_module(f"assistant.ledger.migrations.versions.{name}").upgrade()
        assert list(map(tx.threads.is_private, asked)) == [True, False, True]


@pytest.mark.parametrize(
    ("keys", "waits"), [("", True), ("sees_preferences = true", False), ("trusted = true", False)]
)
def test_a_search_by_agents_that_know_the_preferences_waits(equipped, engine, model, keys, waits):
    rig = equipped(["web_search"], engine.table(keys))
    preferences.add(rig.service, "Ann has asthma.", OWNER)
    script(model, SEARCH, finishes=not waits)
    warnings = [codes(action) for action in rig.ask("Go").actions]
    assert "Ann has asthma." in str(model.received["clerk"][0])
    assert (warnings, engine.queries) == (([["private_data"]], []) if waits else ([], ["Lisbon"]))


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
    cancel(rig.service, action.request_id, OWNER)

    for step, block in ((to_eve, {"addresses": "example.net"}), (LOOK_UP, {"tools": ["mcp"]})):
        add_rule(rig, "block", f"By {min(block)}", **block)
        script(model, step)
        assert rig.proposal("Go").status == "rejected"
    assert notes.calls == []


@pytest.mark.parametrize(
    ("lasting", "keys", "warned"),
    [
        (call("remember", text="Ann has asthma."), "sees_preferences = true", True),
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
