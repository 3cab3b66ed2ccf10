"""Calling A2A, with every answer held strictly to the types of the official SDK."""

import secrets

from a2a import types
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf import any_pb2
from google.protobuf.json_format import MessageToDict, ParseDict
from google.rpc import error_details_pb2

PATH = "/api/v1/a2a"
CARD = "/.well-known/agent-card.json"
VERSION = {"A2A-Version": "1.0"}
_RESULTS = {
    "SendMessage": types.SendMessageResponse,
    "GetTask": types.Task,
    "CancelTask": types.Task,
    "ListTasks": types.ListTasksResponse,
}


def strictly(document, kind):
    """It fails on an unknown, misspelt or missing field, and on a wrong type or enum value."""
    parsed = ParseDict(document, kind())
    # To that check, an empty list and an empty token are missing fields.
    for part in parsed.tasks if kind is types.ListTasksResponse else [parsed]:
        validate_proto_required_fields(part)
    assert _names(document) <= _names(
        MessageToDict(parsed, always_print_fields_with_no_presence=True)
    )
    return document


def _names(value):
    if isinstance(value, dict):
        return set(value).union(*map(_names, value.values()))
    return set().union(*map(_names, value)) if isinstance(value, list) else set()


def error_of(response):
    answer = response.get_json()
    assert (set(answer), answer["jsonrpc"]) == ({"jsonrpc", "id", "error"}, "2.0"), answer
    details = [ParseDict(each, any_pb2.Any()) for each in answer["error"]["data"]]
    assert details[0].Is(error_details_pb2.ErrorInfo.DESCRIPTOR)
    return answer["error"]


def message(text="Hello", **fields):
    parts = [{"text": text}]
    return {"messageId": secrets.token_hex(8), "role": "ROLE_USER", "parts": parts, **fields}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def said(task):
    return task["status"]["message"]["parts"][0]["text"]


def artifacts(task):
    """The content of each, by name."""
    parts = {each["name"]: each["parts"][0] for each in task["artifacts"]}
    return {name: part.get("text", part.get("data")) for name, part in parts.items()}


class Peer:
    """Another agent, on a client of Flask's that sends its token."""

    def __init__(self, client):
        self.client = client

    def post(self, method, **params):
        body = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
        return self.client.post(PATH, json=body, headers=VERSION)

    def call(self, method, **params):
        answer = self.post(method, **params).get_json()
        assert answer.keys() == {"jsonrpc", "id", "result"}, answer
        assert answer["id"] == 7
        return strictly(answer["result"], _RESULTS[method])

    def code(self, method, **params):
        return error_of(self.post(method, **params))["code"]

    def send(self, text="Hello", **fields):
        at_once = {"returnImmediately": True}
        return self.call("SendMessage", message=message(text, **fields), configuration=at_once)[
            "task"
        ]

    def get(self, task):
        return self.call("GetTask", id=task["id"])

    def listed(self, **filters):
        return [each["id"] for each in self.call("ListTasks", **filters)["tasks"]]
