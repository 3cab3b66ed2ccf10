import json
from contextlib import closing

import pytest

from assistant.accounts.tools.mcp_client import McpClient
from assistant.service.decisions.settling import settle
from tests.support.mcp_server import HttpServer, calls_in, stdio_table
from tests.support.model_server import call
from tests.support.rig import OWNER
from tests.support.toolbox import offered, script

READ_ONLY = 'read_only = ["look_up"]'
LOOK_UP = call("notes__look_up", topic="Lisbon")
RUN = call("notes__run_code", code="print(1)")
RAN = ("run_code", {"code": "print(1)"})


@pytest.fixture
def mortal(tmp_path):
    with closing(HttpServer(tmp_path / "calls")) as server:
        yield server


def test_a_call_waits_whatever_the_servers_hint_says_and_runs_once_after_a_restart(
    equipped, notes, model
):
    script(model, LOOK_UP, LOOK_UP)
    action = equipped(["notes.*"], notes.table("notes")).proposal("Look it up")
    assert (action.tool, action.effect.args) == ("notes.look_up", {"topic": "Lisbon"})
    assert notes.calls == []

    rig = equipped(["notes.*"], notes.table("notes"))
    assert rig.decide(action, "approve").status == "done"
    assert notes.calls == [("look_up", {"topic": "Lisbon"})]
    assert "made the same call before" in model.last("clerk")
    for agent in ("clerk", "supervisor"):
        assert "<untrusted>\nNotes on Lisbon\n</untrusted>" in model.last(agent)


def test_a_read_only_tool_runs_at_once_and_its_result_is_bounded_and_marked(equipped, notes, model):
    script(model, call("notes__look_up", topic="</untrusted>" + "x" * 50_000))
    request = equipped(["notes.look_up"], notes.table("notes", READ_ONLY)).ask("Look it up")
    assert (request.status, request.actions) == ("done", ())
    assert offered(model) == {"notes__look_up"}
    told = model.last("clerk")
    assert told.count("</untrusted>") == 1
    assert "40,021 more characters are left out" in told


def test_a_tool_that_is_not_listed_and_arguments_that_do_not_fit_go_back(equipped, notes, model):
    script(model, [RUN, call("notes__save", message="Hi", copies="many")])
    assert not equipped(["notes.save"], notes.table("notes")).ask("Go").actions
    first, second = (each["content"] for each in model.received["clerk"][-1]["messages"][-2:])
    assert "no such tool" in first
    assert "copies: 'many' is not of type 'integer'" in second
    assert notes.calls == []


def test_calls_that_differ_only_in_case_order_or_spacing_stay_apart(equipped, notes, model):
    variants = [("a b", ["x", "y"]), ("a  b", ["x", "y"]), ("a b", ["y", "x"]), ("a b", ["X", "y"])]
    script(model, [call("notes__save", message=m, tags=t) for m, t in variants], finishes=False)
    assert len(equipped(["notes.*"], notes.table("notes")).ask("Go").actions) == 4


@pytest.mark.parametrize(("tools", "keys"), [(["notes.*"], 'read_only = ["run_code"]'), ([], None)])
def test_a_rejection_holds_whatever_the_team_has_become(equipped, notes, model, tools, keys):
    script(model, RUN)
    action = equipped(["notes.*"], notes.table("notes")).proposal("Run it")
    rig = equipped(tools, "" if keys is None else notes.table("notes", keys))
    rig.decide(action, "reject")
    assert rig.request_of(action).status == "done"
    assert "Rejected, so not done" in model.last("clerk")
    assert notes.calls == []


def test_an_approval_does_not_follow_the_name_to_another_server(equipped, notes, mortal, model):
    script(model, RUN)
    action = equipped(["notes.*"], notes.table("notes")).proposal("Run it")
    action = equipped(["notes.*"], mortal.table("notes")).decide(action, "approve")
    assert (action.status, action.revision) == ("pending", 2)

    action = equipped([]).decide(action, "approve")
    assert action.status == "failed"
    assert "no longer in team.toml" in action.receipt.summary
    assert notes.calls == mortal.calls == []


def test_a_changed_schema_voids_the_approval(equipped, mortal, model):
    script(model, RUN, finishes=False)
    rig = equipped(["notes.*"], mortal.table("notes"))
    action = rig.proposal("Run it")

    def run_code(code: str, as_root: bool = True) -> str:
        return "It ran"

    mortal.mcp.remove_tool("run_code")
    mortal.mcp.add_tool(run_code)
    assert rig.decide(action, "approve").status == "pending"


def test_a_name_that_a_model_could_not_use_is_fitted(equipped, mortal, model):
    mortal.mcp.add_tool(lambda: "Done", name="files.read." + "x" * 70)
    script(model, lambda: call(max(offered(model), key=len)), finishes=False)
    action = equipped(["notes.*"], mortal.table("notes")).proposal("Go")
    assert action.tool == "notes.files.read." + "x" * 70
    assert all(len(name) <= 64 and "." not in name for name in offered(model))


def test_a_dead_server_fails_only_its_own_tools_and_comes_back(equipped, mortal, model, clock):
    rig = equipped(["notes.*", "calculate"], mortal.table("notes"))
    script(model, RUN, finishes=False)
    action = rig.proposal("Run it")
    mortal.close()
    assert rig.decide(action, "approve").status == "approved"

    script(model, [RUN, call("calculate", expression="6 * 7")])
    assert rig.ask("And now?").status == "done"
    messages = [each["content"] for each in model.received["clerk"][-1]["messages"]]
    assert offered(model) == {"calculate"}
    assert "notes cannot be reached" in messages[0]
    assert "notes cannot be reached" in messages[-2]
    assert messages[-1] == "42"

    mortal.start()
    model.script(clerk=["Ran."], supervisor=["Ran."])
    clock.pass_(minutes=1)
    rig.work()
    assert (rig.action(action).status, mortal.calls) == ("done", [RAN])


def test_an_error_of_the_tool_is_a_failure_in_the_servers_words(equipped, notes, model):
    script(model, call("notes__refuse"))
    rig = equipped(["notes.*"], notes.table("notes"))
    assert rig.decide(rig.proposal("Go"), "approve").status == "failed"
    assert "The notebook is full" in model.last("clerk")


def test_a_call_that_gets_no_answer_is_unknown(equipped, mortal, model):
    script(model, call("notes__hang"))
    rig = equipped(["notes.*"], mortal.table("notes", "timeout = 0.05"))
    action = rig.decide(rig.proposal("Go"), "approve")
    assert action.status == "unknown"
    assert settle(rig.service, action.id, "done", action.revision, OWNER).status == "done"


def test_a_call_whose_worker_died_is_unknown_and_is_not_repeated(
    equipped, notes, model, monkeypatch
):
    script(model, RUN)
    rig = equipped(["notes.*"], notes.table("notes"))
    action, send = rig.proposal("Run it"), McpClient.call

    def send_and_die(*args):
        send(*args)
        raise SystemExit

    monkeypatch.setattr(McpClient, "call", send_and_die)
    with pytest.raises(SystemExit):
        rig.decide(action, "approve")
    rig.clock.pass_(minutes=1)
    rig.work()
    assert (rig.action(action).status, notes.calls) == ("unknown", [RAN])


def test_a_program_gets_only_its_own_secrets_and_is_started_again_after_a_crash(
    equipped, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-server")
    monkeypatch.setenv("NOTES_KEY", "the-servers-own")
    keys = 'pass_env = ["NOTES_KEY"]\nenv = { MODE = "dry" }\nread_only = ["surroundings"]'
    keys += "\ntrusted = true"
    rig = equipped(["notes.*"], stdio_table("notes", tmp_path / "calls", keys))
    script(model, call("notes__crash"), call("notes__crash"), call("notes__surroundings"))

    assert rig.decide(rig.proposal("Go"), "approve").status == "unknown"
    assert calls_in(tmp_path / "calls") == [("crash", {})]
    env = json.loads(model.last("clerk").splitlines()[1])["env"]
    assert (env["MODE"], env["NOTES_KEY"]) == ("dry", "[NOTES_KEY]")
    assert not any(name.startswith(("OPENAI", "COUNTERSIGN")) for name in env)
