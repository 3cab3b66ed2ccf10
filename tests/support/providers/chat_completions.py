"""Chat Completions as OpenAI defined it, on a server that takes nothing else."""

import json
import re
import secrets

from openai.types import Model
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from pydantic import TypeAdapter

from assistant.team.providers import Provider
from tests.support.providers.script import Asked, Call, Failure, Turn
from tests.support.providers.stand_in import (
    Refusal,
    StandIn,
    arguments,
    conform,
    fields_of,
    halves,
    text_of,
    tokens,
)

_WHOLE, _CHUNK = TypeAdapter(ChatCompletion), TypeAdapter(ChatCompletionChunk)
MESSAGE_FIELDS = {
    "system": {"role", "content", "name"},
    "user": {"role", "content", "name"},
    "assistant": {"role", "content", "name", "refusal", "tool_calls"},
    "tool": {"role", "content", "name", "tool_call_id"},
}


def error(message, code=None, kind="invalid_request_error"):
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class OpenAIStyle(StandIn):
    """The key, the list of models and the errors, which both of OpenAI's APIs have."""

    base_path = "/v1"

    @classmethod
    def errors(cls):
        quota = "You exceeded your current quota, please check your plan and billing details."
        context = "Your input exceeds the context window of this model."
        return {
            Failure.NO_CREDIT: (429, error(quota, "insufficient_quota", "insufficient_quota")),
            Failure.FULL_CONTEXT: (400, error(context, "context_length_exceeded")),
            Failure.RATE_LIMITED: (429, error("Rate limit reached.", "rate_limit_exceeded")),
            Failure.OVERLOADED: (503, error("The server is overloaded.", None, "server_error")),
        }

    def invalid(self, message, code=None):
        return Refusal(400, error(message, code))

    def wrong_key(self, given):
        return Refusal(401, error(f"Incorrect API key provided: {given}.", "invalid_api_key"))

    def authorise(self, headers):
        if (given := headers.get("Authorization", "").removeprefix("Bearer ")) != self.key:
            raise self.wrong_key(given)

    def look_up(self, path, body):
        if path != f"{self.base_path}/models":
            return None
        models = [Model(id=name, created=1, object="model", owned_by="x") for name in self.models]
        return {"object": "list", "data": [each.to_dict() for each in models]}

    def check_address(self, path, body, endpoint):
        if path != f"{self.base_path}/{endpoint}" or body is None:
            raise Refusal(404, error(f"Invalid URL ({path})"))
        if body.get("model") not in self.models:
            message = f"The model `{body.get('model')}` does not exist."
            raise Refusal(404, error(message, "model_not_found"))

    def only(self, known, given, where):
        for name in sorted(set(given) - set(known)):
            raise self.invalid(f"Unknown parameter: '{where}{name}'.", "unknown_parameter")

    def check_tool_name(self, name):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
            raise self.invalid(f"Invalid function name: '{name}' does not match the pattern.")


class ChatCompletions(OpenAIStyle):
    name = "plain"
    provider = Provider.COMPATIBLE
    models = ("plain-large", "plain-small")
    closing = b"data: [DONE]\n\n"
    endings = StandIn.endings | {Failure.FILTERED, Failure.REFUSED}
    request_fields = fields_of(CompletionCreateParamsStreaming)
    ignores_unknown_fields = False  # in a message
    part_types = ("text",)
    departures = ()  # the fields that it adds to OpenAI's

    @classmethod
    def error_events(cls):
        return {Failure.OVERLOADED_INSIDE: error("The engine died.", 502, "server_error")}

    def read(self, path, body):
        self.check_address(path, body, "chat/completions")
        self.only(self.request_fields, body, "")
        if "stream_options" in body and not body.get("stream"):
            raise self.invalid("'stream_options' is only allowed when 'stream' is enabled.")
        if body.get("tools") == [] or ("tool_choice" in body and "tools" not in body):
            raise self.invalid("'tools' must hold at least one tool.")
        functions = [tool["function"] for tool in body.get("tools", ())]
        for function in functions:
            self.check_tool_name(function["name"])
        messages, choice = body["messages"], body.get("tool_choice", "auto")
        if isinstance(choice, str) and choice not in ("auto", "none", "required"):
            raise self.invalid(f"Invalid value for 'tool_choice': '{choice}'.")
        for index, message in enumerate(messages):
            self._check_message(index, message)
        self._check_pairs(messages)
        asked = Asked(
            model=body["model"],
            system="\n".join(text_of(m["content"]) for m in messages if m["role"] == "system"),
            turns=[self._turn(each) for each in messages if each["role"] != "system"],
            tools={each["name"]: each.get("parameters", {}) for each in functions},
            forced=choice not in ("auto", "none"),
            streamed=bool(body.get("stream")),
            body=body,
        )
        self.check_dialect(asked, messages)
        return asked

    def check_dialect(self, asked, messages):
        """Raises what only this dialect refuses."""

    def _check_message(self, index, message):
        where, role, content = f"messages[{index}].", message["role"], message.get("content")
        if role not in MESSAGE_FIELDS or (role == "system" and index):
            raise self.invalid(f"Unexpected role '{role}' at {where}role.")
        if not self.ignores_unknown_fields:
            self.only(MESSAGE_FIELDS[role], message, where)
            for each in message.get("tool_calls") or ():
                self.only({"id", "type", "function", "index"}, each, f"{where}tool_calls.")
        if message.get("tool_calls") == [] or (content is None and not message.get("tool_calls")):
            raise self.invalid(f"Invalid value for '{where}content': it has no text and no call.")
        for part in content if isinstance(content, list) else ():
            if not isinstance(part, dict) or part.get("type") not in self.part_types:
                raise self.invalid(f"Invalid part in '{where}content': {part}.")
            if not self.ignores_unknown_fields:
                self.only({"type", part["type"], "closed"}, part, f"{where}content.")

    def _check_pairs(self, messages):
        waiting = []
        for message in [*messages, {"role": "end"}]:
            if message["role"] == "tool":
                if message.get("tool_call_id") not in waiting:
                    raise self.invalid("A message with role 'tool' must answer a tool call.")
                waiting.remove(message["tool_call_id"])
            elif waiting:
                raise self.invalid(f"These tool_call_ids did not have responses: {waiting}.")
            else:
                waiting = [each["id"] for each in message.get("tool_calls") or ()]

    def _turn(self, message):
        try:
            calls = [
                Call(
                    each["function"]["name"], json.loads(each["function"]["arguments"]), each["id"]
                )
                for each in message.get("tool_calls") or ()
            ]
        except ValueError:
            raise self.invalid("The arguments of a tool call must be valid JSON.") from None
        return Turn(message["role"], text_of(message.get("content")), calls)

    def call_id(self, asked, call, index):
        return f"chatcmpl-tool-{secrets.token_hex(16)}"

    def thoughts(self, asked, reply):
        """The deltas that come before the answer."""
        return []

    def tool_calls(self, asked, reply):
        return [
            {
                "id": each.id,
                "type": "function",
                "function": {"name": each.name, "arguments": arguments(reply, each)},
            }
            for each in reply.calls
        ]

    def call_deltas(self, index, call):
        function = call["function"]
        yield {**call, "index": index, "function": {**function, "arguments": ""}}
        for piece in halves(function["arguments"]):
            yield {"index": index, "function": {"arguments": piece}}

    def finish_reason(self, asked, reply):
        if reply.ending in (Failure.CUT_OFF, Failure.CUT_OFF_CALL):
            return "length"
        if reply.ending is Failure.FILTERED:
            return "content_filter"
        return "tool_calls" if reply.calls else "stop"

    def message(self, thoughts, text):
        """Of a plain reply, from the deltas of `thoughts`."""
        message = {}
        for delta in [*thoughts, {"content": text}]:
            for name, value in delta.items():
                message[name] = message[name] + value if name in message else value
        return message | {"content": message["content"] or None}

    def whole(self, asked, reply):
        self._number(asked, reply)
        thoughts, text = self.thoughts(asked, reply), "".join(reply.pieces)
        message = {"role": "assistant", **self.message(thoughts, text)}
        if reply.ending is Failure.REFUSED:
            message |= {"content": None, "refusal": text}
        if reply.calls:
            message["tool_calls"] = self.tool_calls(asked, reply)
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason(asked, reply)}
        return self._envelope(asked, "chat.completion", [choice]) | self.usage(asked)

    def events(self, asked, reply):
        self._number(asked, reply)
        yield self.chunk(asked, {"role": "assistant", "content": ""})
        for delta in self.thoughts(asked, reply):
            yield self.chunk(asked, delta)
        field = "refusal" if reply.ending is Failure.REFUSED else "content"
        for piece in reply.pieces:
            yield self.chunk(asked, {field: piece})
        for index, call in enumerate(self.tool_calls(asked, reply)):
            for delta in self.call_deltas(index, call):
                yield self.chunk(asked, {"tool_calls": [delta]})
        yield from self.last_chunks(asked, self.finish_reason(asked, reply))

    def last_chunks(self, asked, finish_reason):
        yield self.chunk(asked, {}, finish_reason)
        if asked.body.get("stream_options", {}).get("include_usage"):
            yield self._envelope(asked, "chat.completion.chunk", []) | self.usage(asked)

    def chunk(self, asked, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._envelope(asked, "chat.completion.chunk", [choice])

    def usage(self, asked):
        sent = tokens(asked.body)
        return {
            "usage": {"prompt_tokens": sent, "completion_tokens": 20, "total_tokens": sent + 20}
        }

    def _number(self, asked, reply):
        for index, each in enumerate(reply.calls):
            each.id = self.call_id(asked, each, index)

    def _envelope(self, asked, kind, choices):
        made = {"id": f"chatcmpl-{id(asked)}", "created": 1, "model": asked.model}
        return made | {"object": kind, "choices": choices}

    def validate(self, document):
        document = json.loads(json.dumps(document))
        for choice in document["choices"]:
            self.undo_departures(choice, choice.get("delta", choice.get("message")))
        adapter = _WHOLE if document["object"] == "chat.completion" else _CHUNK
        conform(adapter, document, self.departures)

    def undo_departures(self, choice, message):
        """Changes the values that this dialect is known to give against OpenAI's types."""
