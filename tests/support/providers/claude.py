"""Anthropic's Messages API, with its prompt cache."""

import json
import re
import secrets

from anthropic import types
from anthropic.types.message_create_params import MessageCreateParamsStreaming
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

_WHOLE, _EVENT = TypeAdapter(types.Message), TypeAdapter(types.RawMessageStreamEvent)
_BLOCKS = {
    "text": fields_of(types.TextBlockParam),
    "thinking": fields_of(types.ThinkingBlockParam),
    "tool_use": fields_of(types.ToolUseBlockParam),
    "tool_result": fields_of(types.ToolResultBlockParam),
}
_STOPS = {
    Failure.CUT_OFF: "max_tokens",
    Failure.CUT_OFF_CALL: "max_tokens",
    Failure.REFUSED: "refusal",
}
MAX_MARKERS, LOOK_BACK, LEAST_CACHED = 4, 20, 1024


def _error(message, kind="invalid_request_error"):
    return {"type": "error", "error": {"type": kind, "message": message}}


def _require(condition, message):
    if not condition:
        raise Refusal(400, _error(message))


def _only(known, given, where):
    for name in given:
        _require(name in known, f"{where}{name}: Extra inputs are not permitted")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Claude(StandIn):
    name = "anthropic"
    provider = Provider.ANTHROPIC
    models = ("claude-sonnet-5-6", "claude-opus-5-6")  # these always think
    keep_alive = b'event: ping\ndata: {"type": "ping"}\n\n'
    endings = StandIn.endings | {Failure.REFUSED}

    def __init__(self):
        super().__init__()
        self._cache = set()
        self._thoughts = {}  # by signature
        self._signed_calls = {}  # by id, the signature before it

    @classmethod
    def errors(cls):
        credit = "Your credit balance is too low to access the Anthropic API."
        rate = "This request would exceed the rate limit for your organization."
        return {
            Failure.NO_CREDIT: (400, _error(credit)),
            Failure.FULL_CONTEXT: (
                400,
                _error("prompt is too long: 210000 tokens > 200000 maximum"),
            ),
            Failure.RATE_LIMITED: (429, _error(rate, "rate_limit_error")),
            Failure.OVERLOADED: (529, _error("Overloaded", "overloaded_error")),
        }

    @classmethod
    def error_events(cls):
        return {Failure.OVERLOADED_INSIDE: cls.errors()[Failure.OVERLOADED][1]}

    def frame(self, event):
        return f"event: {event['type']}\n".encode() + super().frame(event)

    def authorise(self, headers):
        given = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        if given != self.key:
            raise Refusal(401, _error("invalid x-api-key", "authentication_error"))
        _require(headers.get("anthropic-version"), "anthropic-version: header is required")

    def look_up(self, path, body):
        if path != "/v1/models":
            return None
        about = {"type": "model", "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
        models = [types.ModelInfo(id=name, display_name=name, **about) for name in self.models]
        page = {"has_more": False, "first_id": self.models[0], "last_id": self.models[-1]}
        return page | {"data": [each.to_dict(mode="json") for each in models]}

    def read(self, path, body):
        if path != "/v1/messages" or body is None:
            raise Refusal(404, _error("Not found", "not_found_error"))
        if body.get("model") not in self.models:
            raise Refusal(404, _error(f"model: {body.get('model')}", "not_found_error"))
        _only(fields_of(MessageCreateParamsStreaming), body, "")
        _require("max_tokens" in body, "max_tokens: Field required")
        thinking = body.get("thinking", {}).get("type", "adaptive")
        _require(
            thinking == "adaptive", f"thinking.type.{thinking} is not supported for this model"
        )
        _require(
            body.get("tool_choice", {}).get("type") not in ("any", "tool"),
            "Thinking may not be enabled when tool_choice forces tool use.",
        )
        for tool in body.get("tools", ()):
            _only(fields_of(types.ToolParam), tool, "tools.")
            _require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", tool["name"]), "tools.name: Invalid")
            _require(
                not {"oneOf", "allOf", "anyOf"} & set(tool["input_schema"]),
                "input_schema does not support oneOf, allOf, or anyOf at the top level",
            )
        system, messages = _blocks(body.get("system") or []), _joined(body["messages"])
        for block in system:
            self._check_block(body["model"], block, "system.")
        self._check_messages(body["model"], messages)
        return Asked(
            model=body["model"],
            system=text_of(system),
            turns=[turn for role, blocks in messages for turn in _turns(role, blocks)],
            tools={tool["name"]: tool["input_schema"] for tool in body.get("tools", ())},
            forced=False,
            streamed=bool(body.get("stream")),
            body=body,
            cached=self._use_cache(body, system, messages),
        )

    def _check_messages(self, model, messages):
        _require(messages, "messages: at least one message is required")
        _require(messages[-1][0] == "user", "The conversation must end with a user message.")
        waiting, seen = [], []
        for index, (role, blocks) in enumerate(messages):
            where = f"messages.{index}."
            _require(role in ("user", "assistant"), f"{where}role: Unexpected role {role}")
            for block in blocks:
                self._check_block(model, block, f"{where}content.")
            results = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
            leading = [each.get("tool_use_id") for each in blocks[: len(waiting)]]
            _require(
                set(waiting) == set(leading),
                f"{where} `tool_use` ids were found without `tool_result` blocks immediately after",
            )
            _require(
                results == leading, f"{where} unexpected `tool_use_id` in `tool_result` blocks"
            )
            waiting = [each["id"] for each in blocks if each["type"] == "tool_use"]
            seen += waiting
            _require(len(seen) == len(set(seen)), f"{where} `tool_use` ids must be unique")
            if index == len(messages) - 2 and waiting:
                own = self._signed_calls.get(waiting[0])
                _require(
                    not self.made(model, own) or blocks[0].get("signature") == own,
                    f"{where} `thinking` blocks in the latest assistant message cannot be modified",
                )

    def _check_block(self, model, block, where):
        _require(block.get("type") in _BLOCKS, f"{where}type: {block.get('type')} is not expected")
        _only(_BLOCKS[block["type"]], block, where)
        match block["type"]:
            case "text":
                _require(block["text"].strip(), f"{where} text content blocks must be non-empty")
            case "tool_use":
                _require(
                    re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]),
                    f"{where}tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
                )
                _require(isinstance(block["input"], dict), f"{where}input: should be a dictionary")
            case "thinking":
                signature = block.get("signature")
                _require(
                    self.made(model, signature)
                    and self._thoughts[signature] == block.get("thinking"),
                    f"{where} Invalid `signature` in `thinking` block",
                )

    def _use_cache(self, body, system, messages):
        """Writes the prompt up to each marker, and gives the longest start that was there."""
        said = [block | {"role": role} for role, blocks in messages for block in blocks]
        blocks = [*body.get("tools", ()), *system, *said]
        markers = {index for index, block in enumerate(blocks) if block.get("cache_control")}
        if body.get("cache_control"):
            markers.add(len(blocks) - 1)
        _require(
            len(markers) <= MAX_MARKERS, "A maximum of 4 blocks with cache_control is allowed."
        )
        bare = [{k: v for k, v in block.items() if k != "cache_control"} for block in blocks]

        def start(end):
            return json.dumps([body["model"], *bare[: end + 1]], sort_keys=True)

        near = {end for marker in markers for end in range(max(marker - LOOK_BACK, 0), marker + 1)}
        found = max(self._cache & set(map(start, near)), key=len, default="")
        self._cache |= {each for each in map(start, markers) if tokens(each) >= LEAST_CACHED}
        return found

    def whole(self, asked, reply):
        content = [block for block, _ in self._content(asked, reply, "".join(reply.pieces))]
        return self._message(asked) | {"content": content} | _stop(reply)

    def events(self, asked, reply):
        yield {"type": "message_start", "message": self._message(asked)}
        for index, (block, deltas) in enumerate(self._content(asked, reply, "")):
            blank = {
                key: type(block[key])()
                for key in ("thinking", "signature", "input")
                if key in block
            }
            yield {"type": "content_block_start", "index": index, "content_block": block | blank}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": _stop(reply), "usage": _usage(asked)}
        yield {"type": "message_stop"}

    def _content(self, asked, reply, text):
        """Each block, with the deltas that stream it."""
        # A model may leave out the text of a thought, so both forms are played.
        thought, signature = "" if reply.calls else self.think(asked), self.sign(asked)
        self._thoughts[signature] = thought
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(thought)]
        deltas.append({"type": "signature_delta", "signature": signature})
        yield {"type": "thinking", "thinking": thought, "signature": signature}, deltas
        if reply.pieces:
            deltas = ({"type": "text_delta", "text": piece} for piece in reply.pieces)
            yield {"type": "text", "text": text}, deltas
        for call in reply.calls:
            block = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(12)}", "name": call.name}
            self._signed_calls[block["id"]] = signature
            pieces = ["", *halves(arguments(reply, call))]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            yield block | {"input": {} if reply.ending else call.args}, deltas

    def _message(self, asked):
        made = {"id": f"msg_{secrets.token_hex(12)}", "model": asked.model, "usage": _usage(asked)}
        return made | {"type": "message", "role": "assistant", "content": [], "stop_reason": None}

    def validate(self, document):
        conform(_WHOLE if document["type"] == "message" else _EVENT, document)


def _joined(messages):
    """Messages in a row with one role count as one."""
    joined = []
    for index, message in enumerate(messages):
        _only({"role", "content"}, message, f"messages.{index}.")
        _require(message["content"], f"messages.{index}: all messages must have non-empty content")
        if not joined or joined[-1][0] != message["role"]:
            joined.append((message["role"], []))
        joined[-1][1].extend(_blocks(message["content"]))
    return joined


def _turns(role, blocks):
    results = [each for each in blocks if each["type"] == "tool_result"]
    yield from (Turn("tool", text_of(each.get("content"))) for each in results)
    if len(results) < len(blocks):
        calls = [Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]
        yield Turn(role, text_of(blocks), calls)


def _stop(reply):
    usual = "tool_use" if reply.calls else "end_turn"
    return {"stop_reason": reply.reason or _STOPS.get(reply.ending, usual), "stop_sequence": None}


def _usage(asked):
    read = tokens(asked.cached)
    return {
        "input_tokens": max(tokens(asked.body) - read, 1),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": 0,
        "output_tokens": 20,
    }
