import json

import pytest

from approvals_ui.a2a.routes import MAX_BODY_BYTES
from assistant.service.delegates import managing
from assistant.service.delegates.managing import NewDelegate
from assistant.service.requests import submit
from tests.support.a2a_calls import PATH, VERSION, Peer, error_of, message
from tests.support.rig import OWNER, TOKEN
from tests.support.rules_and_tokens import add_token, client_for

LIST = {"jsonrpc": "2.0", "id": "a", "method": "ListTasks"}
FILE = {"raw": "AAAA", "filename": "a.bin"}


@pytest.fixture
def peer(rig, app):
    return Peer(client_for(app, add_token(rig)[1]))


def sending(*parts, configuration=None, **fields):
    given = message(**fields) | ({"parts": [{"text": "Hello"}, *parts]} if parts else {})
    configuration = {"returnImmediately": True, **(configuration or {})}
    return "SendMessage", {"message": given, "configuration": configuration}


def test_what_is_not_supported_gets_the_protocols_own_error(peer, rig):
    push = {"taskPushNotificationConfig": {"url": "http://127.0.0.1/hook"}}
    cases = [
        ("SendStreamingMessage", {}, -32004),
        ("SubscribeToTask", {}, -32004),
        ("GetExtendedAgentCard", {}, -32004),
        ("CreateTaskPushNotificationConfig", {}, -32003),
        ("GetTaskPushNotificationConfig", {}, -32003),
        ("ListTaskPushNotificationConfigs", {}, -32003),
        ("DeleteTaskPushNotificationConfig", {}, -32003),
        (*sending(configuration=push), -32003),
        (*sending(configuration={"acceptedOutputModes": ["image/png"]}), -32005),
        (*sending(FILE, {"url": "http://127.0.0.1/a.pdf", "filename": "a.pdf"}), -32005),
        (*sending({"url": "http://127.0.0.1/a.pdf"}), -32005),
        (*sending(FILE, {"text": "x", "mediaType": "audio/mpeg"}), -32005),
        ("message/send", {}, -32601),
        ("GetTask", {"id": "req_\x00"}, -32001),
    ]
    assert [peer.code(method, **params) for method, params, _ in cases] == [c[2] for c in cases]
    assert (rig.rows("requests"), rig.rows("uploads")) == (0, 0)


def test_an_error_carries_its_reason(peer):
    assert error_of(peer.post("CancelTask", id="req_1"))["data"] == [
        {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "TASK_NOT_FOUND",
            "domain": "a2a-protocol.org",
            "metadata": {"taskId": "req_1"},
        }
    ]


def test_bad_parameters_are_named(peer, rig):
    task = peer.send()
    cases = [
        ("SendMessage", {}, "message"),
        (*sending(messageId=""), "message.messageId"),
        (*sending(messageId="x" * 256), "message.messageId"),
        (*sending(role="ROLE_AGENT"), "message.role"),
        (*sending(parts=[]), "message.parts"),
        (*sending(parts=[FILE]), "message.parts"),
        (*sending(text=" "), "message.parts"),
        (*sending(text="\x00"), "message.parts"),
        (*sending(text="x" * 100_001), "message.parts"),
        (*sending({}), "message.parts[1]"),
        (*sending({"text": "a", "raw": "AAAA"}), "message.parts[1]"),
        (*sending({"raw": "not base64 é"}), "message.parts[1].raw"),
        (*sending({"raw": 5}), "message.parts[1].raw"),
        (*sending({"raw": ""}), "message.parts"),
        (*sending(*[FILE] * 21), "message.parts"),
        (*sending(contextId="my-own"), "message.contextId"),
        (*sending(contextId="another", taskId=task["id"]), "message.contextId"),
        (*sending(configuration={"returnImmediately": "no"}), "configuration.returnImmediately"),
        ("GetTask", {"id": 5}, "id"),
        ("GetTask", {"id": task["id"], "historyLength": -1}, "historyLength"),
        ("CancelTask", {}, "id"),
        ("ListTasks", {"pageSize": 0}, "pageSize"),
        ("ListTasks", {"pageSize": 101}, "pageSize"),
        ("ListTasks", {"pageToken": "9" * 30}, "pageToken"),
        ("ListTasks", {"status": "working"}, "status"),
        ("ListTasks", {"status": 9}, "status"),
        ("ListTasks", {"statusTimestampAfter": "2027-01-06"}, "statusTimestampAfter"),
        ("ListTasks", {"statusTimestampAfter": "0001-01-01T00:00+01:00"}, "statusTimestampAfter"),
    ]
    for method, params, field in cases:
        error = error_of(peer.post(method, **params))
        assert error["code"] == -32602, field
        assert [each["field"] for each in error["data"][1]["fieldViolations"]] == [field]
    assert (rig.rows("requests"), rig.rows("uploads")) == (1, 0)


def test_a_body_that_is_no_call_is_refused(peer):
    cases = [
        (b"", 200, -32700, None),
        (b'{"id": "\xff"}', 200, -32700, None),
        (b'{"id": "\\ud800"}', 200, -32700, None),
        (b'{"id": NaN}', 200, -32700, None),
        (b"[" * 100_000, 200, -32700, None),
        (b" " * (MAX_BODY_BYTES + 1), 413, -32600, None),
        ([LIST], 200, -32600, None),
        (LIST | {"id": None}, 200, -32600, None),
        (LIST | {"id": True}, 200, -32600, None),
        (LIST | {"jsonrpc": "1.0"}, 200, -32600, "a"),
        (LIST | {"method": ["ListTasks"]}, 200, -32600, "a"),
        (LIST | {"params": []}, 200, -32602, "a"),
    ]
    for body, *expected in cases:
        data = body if isinstance(body, bytes) else json.dumps(body)
        response = peer.client.post(
            PATH, data=data, content_type="application/json", headers=VERSION
        )
        assert [response.status_code, error_of(response)["code"], response.json["id"]] == expected
    response = peer.client.post(PATH, data=LIST, headers=VERSION)
    assert (response.status_code, error_of(response)["code"]) == (415, -32005)


def test_only_version_one_is_spoken(peer):
    for version in "", "0.3", "1", "1.1", "1.00", "2.0":
        response = peer.client.post(PATH, json=LIST, headers={"A2A-Version": version})
        assert error_of(response)["code"] == -32009
    assert "result" in peer.client.post(PATH, json=LIST, headers={"A2A-Version": "1.0.2"}).json
    assert "result" in peer.client.post(f"{PATH}?A2A-Version=1.0", json=LIST).json


def test_only_a_named_token_with_the_scope_is_let_in(rig, app, owner):
    reader = client_for(app, add_token(rig, "reader", ["read"])[1])
    monitor = client_for(app, add_token(rig, "monitor", ["metrics"])[1])
    _, delegates = managing.add(rig.service, NewDelegate("Dana", ["mail", "calendar"]), OWNER)
    method, params = sending()
    for client, status, reason in [
        (app.test_client(), 401, "UNAUTHORIZED"),
        (owner.client, 401, "UNAUTHORIZED"),
        (client_for(app, "wrong"), 401, "UNAUTHORIZED"),
        (client_for(app, TOKEN), 403, "FORBIDDEN"),
        (client_for(app, delegates), 403, "FORBIDDEN"),
        (monitor, 403, "FORBIDDEN"),
        (reader, 403, "FORBIDDEN"),
    ]:
        for response in (
            Peer(client).post(method, **params),
            Peer(client).post("CancelTask", id="a"),
        ):
            assert (response.status_code, error_of(response)["data"][0]["reason"]) == (
                status,
                reason,
            )
            assert ("WWW-Authenticate" in response.headers) == (status == 401)
    assert Peer(monitor).post("ListTasks").status_code == 403
    assert Peer(reader).listed() == []
    assert rig.rows("requests") == 0


def test_a_full_queue_says_when_to_come_back(peer, monkeypatch):
    monkeypatch.setattr(submit, "MAX_QUEUED", 0)
    method, params = sending()
    response = peer.post(method, **params)
    assert (response.status_code, response.headers["Retry-After"]) == (429, "30")
    assert error_of(response)["data"][0]["reason"] == "QUEUE_FULL"
