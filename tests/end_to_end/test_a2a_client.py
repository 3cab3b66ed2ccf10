"""The official client against the real server, behind a proxy that gives it a path prefix."""

import asyncio
import json
from contextlib import closing
from uuid import uuid4

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    TaskState,
)
from a2a.utils.errors import TaskNotCancelableError, UnsupportedOperationError

from tests.support.proxy import Proxy
from tests.support.rig import MAIL


async def send(client, text, *more, **fields):
    parts = [Part(text=text), *more]
    message = Message(message_id=str(uuid4()), role=Role.ROLE_USER, parts=parts, **fields)
    [answer] = [each async for each in client.send_message(SendMessageRequest(message=message))]
    return answer.task


async def hand_over_work(client, installation, smtp):
    task = await send(client, MAIL)
    assert task.status.state == TaskState.TASK_STATE_AUTH_REQUIRED
    with pytest.raises(UnsupportedOperationError):
        await send(client, "I approve", task_id=task.id)
    assert not smtp.envelopes

    [action] = installation.until_pending("send_email")
    installation.decide(action, "approve")
    installation.until({"id": task.id}, "done")
    task = await client.get_task(GetTaskRequest(id=task.id))
    assert task.status.state == TaskState.TASK_STATE_COMPLETED
    assert task.artifacts[0].parts[0].text == "Done: 1 mail."
    assert "bob@example.com" in task.artifacts[1].parts[0].text
    with pytest.raises(TaskNotCancelableError):
        await client.cancel_task(CancelTaskRequest(id=task.id))

    second = await send(client, MAIL, Part(raw=b"\xff" * 3_000_000, filename="scan.png"))
    second = await client.cancel_task(CancelTaskRequest(id=second.id))
    assert second.status.state == TaskState.TASK_STATE_CANCELED
    assert second.artifacts[-1].parts[0].data.struct_value["files"][0]["size"] == 3_000_000
    listed = await client.list_tasks(ListTasksRequest())
    assert [each.id for each in listed.tasks] == [second.id, task.id]
    assert len(smtp.envelopes) == 1


@pytest.mark.slow
def test_the_official_client_submits_waits_reads_and_cancels(installation, smtp):
    async def as_an_agent(url, token):
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            client = await create_client(url, ClientConfig(httpx_client=http))
            await hand_over_work(client, installation, smtp)

    with closing(Proxy(installation.port)) as proxy:
        installation.configure(public_url=proxy.url)
        installation.start()
        scopes = "--scope", "submit", "--scope", "read"
        made = installation.run("tokens", "add", "planner", *scopes, "--json")
        asyncio.run(as_an_agent(proxy.url, json.loads(made.stdout)["token"]))
    assert proxy.strays == []
