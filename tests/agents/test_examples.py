"""The teams in examples/, as they are but for the addresses of their servers."""

from contextlib import closing
from pathlib import Path

import pytest

from assistant.service.requests import spending
from tests.support.mcp_server import HttpServer
from tests.support.model_server import call
from tests.support.scripts import event, mail
from tests.support.search_server import SearchServer
from tests.support.teams import open_team  # noqa: F401


@pytest.fixture
def search():
    with closing(SearchServer()) as server:
        yield server


@pytest.fixture
def example(search):
    def read(name):
        text = (Path(__file__).parents[2] / "examples" / f"{name}.toml").read_text()
        return text.replace("http://127.0.0.1:8888", search.url)

    return read


def ask(name):
    return call(name, request="Do your part")


def test_research_with_a_calculator(open_team, example, model, search):
    model.script(
        supervisor=[ask("researcher"), ask("mathematician"), "About 273,000."],
        researcher=[call("web_search", query="Lisbon population"), "545,796."],
        mathematician=[call("calculate", expression="545796 / 2"), "Halved."],
    )
    request = open_team(example("research")).ask("What is half of Lisbon's population?")
    assert (request.answer, request.actions) == ("About 273,000.", ())
    assert (search.queries, "545,796" in model.last("researcher")) == (["Lisbon population"], True)
    assert "272898" in model.last("mathematician")


def test_the_studios_code_runs_only_once_it_is_approved(open_team, example, model, tmp_path):
    model.script(
        supervisor=[ask("lead"), "Here it is."],
        lead=[*map(ask, ("researcher", "coder", "reviewer", "writer")), "The report."],
        researcher=[call("web_search", query="primes"), "Use a sieve."],
        coder=[call("sandbox__run_code", code="print(2, 3, 5)"), "It runs."],
        reviewer=["No faults."],
        writer=["The report."],
    )
    with closing(HttpServer(tmp_path / "calls")) as sandbox:
        rig = open_team(example("studio").replace("http://127.0.0.1:8000/mcp", sandbox.url))
        with closing(rig.service.accounts.mcp["sandbox"]):
            action = rig.proposal("Write about primes, with a program")
            assert (action.tool, sandbox.calls) == ("sandbox.run_code", [])
            rig.decide(action, "approve")
        assert sandbox.calls == [("run_code", {"code": "print(2, 3, 5)"})]
    assert "Exit status 0" in model.received["lead"][2]["messages"][-1]["content"]
    assert rig.request_of(action).answer == "The report."
    [spent] = spending.spent(rig.service, [action.request_id]).values()
    assert ("sandbox__run_code",) in [each.ending.tools for each in spent.calls]


def test_the_travel_planner_hands_off_to_flights_and_then_hotels(open_team, example, model, smtp):
    model.script(
        supervisor=[ask("travel_planner"), "."],
        travel_planner=[call("transfer_to_flights", note="Lisbon, on Tuesday")],
        flights=[call("web_search", query="flights to Lisbon"), "At 8 or at 14?"],
    )
    first = open_team(example("travel")).ask("Plan a trip to Lisbon")
    assert first.answer == "At 8 or at 14?"

    model.script(flights=[event(attendees=[]), call("transfer_to_hotels")])
    model.script(hotels=[mail(to=["desk@example.com"]), "I asked for a room."])
    rig = open_team()
    [flight] = rig.ask("At 14, and ask desk@example.com for a room", first.thread_id).actions
    rig.decide(flight, "approve")
    rig.decide(rig.request_of(flight).actions[1], "approve")
    assert rig.request_of(flight).answer == "I asked for a room."
    assert (len(rig.events()), len(smtp.letters)) == (1, 1)
