import asyncio
import socket
import sys
from contextlib import aclosing, asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from approvals_ui.schemas import requests
from assistant.errors import Refusal
from assistant.ledger.records import ActionStatus
from assistant.service import named_tokens
from assistant.service.reading import queries
from assistant.service.requests import submit
from countersign.cli.running import mcp
from countersign.mcp_server import _serve, build_server
from countersign.mcp_server.api import Api
from countersign.mcp_server.reports import Request
from tests.support import stories
from tests.support.rig import MAIL, OWNER, TOKEN
from tests.support.rules_and_tokens import add_token
from tests.support.showcase import served


@pytest.fixture
def url(rig):
    with served(rig) as address:
        yield address


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **args):
        result = await self.client.call_tool(tool, args)
        assert not result.is_error, result.content
        return result.structured_content

    async def error(self, tool, **args):
        result = await self.client.call_tool(tool, args)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def in_process(url, token):
    async with aclosing(Api(url, token)) as api, Client(build_server(api)) as client:
        yield Agent(client)


def test_an_agent_submits_and_follows_over_stdio_and_only_the_owner_approves(
    rig, url, smtp, tmp_path
):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-X", "importtime", "-m", "countersign", "mcp", "--url", url],
        env={
            "COUNTERSIGN_MCP_TOKEN": add_token(rig, "claw", ["submit", "read"])[1],
            "COUNTERSIGN_HOME": str(tmp_path / "no-home"),
        },
    )
    strays = []

    async def note(message):
        strays.append(message)

    async def use(errors):
        async with Client(stdio_client(server, errors), message_handler=note) as client:
            agent = Agent(client)
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "submit_request",
                "follow_request",
                "list_requests",
                "cancel_request",
            ]
            made = await agent.call("submit_request", text=MAIL, idempotency_key="one")
            assert await agent.call("submit_request", text=MAIL, idempotency_key="one") == made

            rig.work()
            waiting = await agent.call("follow_request", request_id=made["id"])
            assert "1 action is pending: NOT happened" in waiting["summary"]
            assert smtp.envelopes == []

            rig.decide(queries.action(rig.service, waiting["actions"][0]["id"]), "approve")
            done = await agent.call("follow_request", request_id=made["id"])
            assert done["summary"] == "The assistant has finished. 1 action is done: happened."
            assert next(iter(done.items())) == ("outcome", "Done: 1 mail.")
            assert "bob@example.com" in done["actions"][0]["receipt"]["summary"]

    with (tmp_path / "stderr").open("w") as errors:
        asyncio.run(use(errors))
    assert (len(smtp.envelopes), rig.history()[0].by.name, strays) == (1, "claw", [])
    imported = (tmp_path / "stderr").read_text()
    assert "countersign.mcp_server" in imported
    assert "langchain" not in imported
    assert not (tmp_path / "no-home").exists()


def test_following_waits_until_the_owner_is_needed_or_the_time_is_up(rig, url, monkeypatch):
    monkeypatch.setattr("countersign.mcp_server.POLL_SECONDS", 0)
    call = Api.call

    async def call_then_work(*args, **request):
        result = await call(*args, **request)
        rig.work()
        return result

    async def use():
        async with in_process(url, add_token(rig)[1]) as agent:
            made = await agent.call("submit_request", text=MAIL)
            early = await agent.call("follow_request", request_id=made["id"], wait_seconds=0)
            monkeypatch.setattr(Api, "call", call_then_work)
            late = await agent.call("follow_request", request_id=made["id"], wait_seconds=45)
            assert (early["status"], late["status"]) == ("queued", "waiting")

    asyncio.run(use())


def test_a_token_without_read_continues_lists_and_cancels_only_its_own(rig, url):
    owners = rig.ask(MAIL)

    async def use():
        async with in_process(url, add_token(rig)[1]) as agent:
            first = await agent.call("submit_request", text="Hello")
            rig.work()
            second = await agent.call("submit_request", text=MAIL, thread_id=first["thread_id"])
            rig.work()
            listed = (await agent.call("list_requests", thread_id=first["thread_id"]))["items"]
            assert [each["id"] for each in listed] == [second["id"], first["id"]]
            assert "the scope read" in listed[1]["summary"]
            [waiting] = (await agent.call("list_requests", status="waiting"))["items"]

            [action] = (await agent.call("cancel_request", request_id=waiting["id"]))["actions"]
            assert (action["status"], action["card"]) == ("withdrawn", None)
            assert "There is no request" in await agent.error(
                "cancel_request", request_id=owners.id
            )

    asyncio.run(use())


def test_errors_name_the_cause_and_the_fix(rig, url):
    async def use():
        async with in_process(url, add_token(rig, "reader", ["read"])[1]) as agent:
            assert "scope submit" in await agent.error("submit_request", text=MAIL)
        async with in_process(url, add_token(rig)[1]) as agent:
            assert "is empty" in await agent.error("submit_request", text=" ")
            assert "It takes text," in await agent.error("submit_request", text=MAIL, key="one")
            assert "pattern" in await agent.error("follow_request", request_id="../actions")
            named_tokens.revoke(rig.service, "script", OWNER)
            assert "was revoked. Set COUNTERSIGN_MCP_TOKEN" in await agent.error("list_requests")
        async with in_process(f"{url}/elsewhere", "cst_any") as agent:
            assert "is not Countersign's" in await agent.error("list_requests")
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            async with in_process(f"http://127.0.0.1:{deaf.getsockname()[1]}", "cst_any") as agent:
                assert "`countersign serve`" in await agent.error("submit_request", text=MAIL)

    asyncio.run(use())
    assert rig.rows("requests") == 0


def test_a_request_whose_answer_is_lost_can_be_sent_again_without_a_duplicate(
    rig, url, monkeypatch
):
    def crash_afterwards(*args, real=submit.submit):
        real(*args)
        raise RuntimeError

    async def use():
        async with in_process(url, add_token(rig)[1]) as agent:
            with monkeypatch.context() as patch:
                patch.setattr(submit, "submit", crash_afterwards)
                error = await agent.error("submit_request", text=MAIL)
            assert "may have arrived" in error
            await agent.call("submit_request", text=MAIL, idempotency_key=error.split()[-1])

    asyncio.run(use())
    assert rig.rows("requests") == 1


def test_the_owners_token_is_refused_at_the_start_or_else_at_each_call(rig, url):
    async def use():
        with pytest.raises(Refusal, match="owner's token"):
            await _serve(Api(url, TOKEN))
        async with in_process(url, TOKEN) as agent:
            assert "owner's token" in await agent.error("submit_request", text=MAIL)
            assert "owner's token" in await agent.error("list_requests")

    asyncio.run(use())
    assert rig.rows("requests") == 0


@pytest.mark.parametrize(
    ("address", "token", "fix"),
    [
        ("http://127.0.0.1", "", "Set COUNTERSIGN_MCP_TOKEN"),
        ("http://127.0.0.1", "hunter2 ü", "Set COUNTERSIGN_MCP_TOKEN"),
        ("127.0.0.1:8765", "cst_any", "Write --url"),
        ("http://me:hunter2@127.0.0.1", "cst_any", "no password"),
        ("http://countersign.invalid", "cst_any", "Use https"),
    ],
)
def test_a_bad_address_or_token_is_refused_without_being_shown(address, token, fix):
    with pytest.raises(Refusal, match=fix) as refused:
        Api(address, token)
    assert "hunter2" not in str(refused.value)


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(Refusal, match=r"pip install '\.\[mcp\]'"):
        mcp()


@pytest.mark.parametrize("status", [*ActionStatus, "of-a-later-release"])
def test_only_a_done_action_is_said_to_have_happened(status):
    bare = {"id": "r", "thread_id": "t", "text": "", "answer": "Sent!", "error": None}
    summary = Request(**bare, status="done", actions=[{"id": "a", "status": status}]).summary
    assert summary.endswith(": happened.") == (status == "done")
    assert summary.endswith(": ask the owner.") == (status == "of-a-later-release")


def told(rig, action):
    return Request(**requests.Request.of(rig.service, rig.request_of(action)).model_dump())


def test_an_agent_is_told_not_to_repeat_an_answer_that_is_outdated(rig, smtp):
    failed = stories.refused(rig, smtp)
    assert "changed" not in told(rig, failed).summary
    report = told(rig, rig.decide(stories.again(rig, failed), "approve"))
    assert (report.outcome, report.answer_outdated) == ("Done: 1 mail.", True)
    assert report.summary.endswith("Do not repeat it: go by the outcome.")


def test_following_ends_when_a_partly_done_event_holds_its_mail(rig, smtp):
    report = told(rig, stories.invitation_refused_and_mail_held(rig, smtp))
    assert (report.status, report.at_rest) == ("waiting", True)
