"""A team with one more agent, the clerk, whose tools and servers a test chooses."""

import json
from contextlib import closing

import pytest

from tests.support.mcp_server import HttpServer
from tests.support.model_server import call
from tests.support.search_server import SearchServer

TO_CLERK = call("clerk", request="See to it")


@pytest.fixture(scope="session")
def _notes(tmp_path_factory):
    with closing(HttpServer(tmp_path_factory.mktemp("notes") / "calls")) as server:
        yield server


@pytest.fixture
def notes(_notes):
    _notes.file.unlink(missing_ok=True)
    return _notes


@pytest.fixture
def engine():
    with closing(SearchServer()) as server:
        yield server


@pytest.fixture
def equipped(open_rig, model, tmp_path):
    """Each call writes team.toml anew and restarts."""
    rigs, model.prompts = [], {"clerk": "You are the clerk."}

    def open_one(tools, *tables):
        (tmp_path / "home").mkdir(exist_ok=True)
        clerk = f'description = "Clerk"\nprompt = "You are the clerk."\ntools = {json.dumps(tools)}'
        (tmp_path / "home/team.toml").write_text("\n".join(["[agents.clerk]", clerk, *tables]))
        rigs.append(open_rig(model="scripted", openai_base_url=model.url))
        return rigs[-1]

    yield open_one
    for rig in rigs:
        for server in rig.service.accounts.mcp.values():
            server.close()


def script(model, *steps, finishes=True):
    """The supervisor asks the clerk, who takes these steps."""
    ending = ["Finished."] * finishes
    model.script(supervisor=[TO_CLERK, *ending], clerk=[*steps, *ending])


def offered(model):
    return {tool["function"]["name"] for tool in model.received["clerk"][-1].get("tools", ())}
