"""OpenAI's Responses API, with a model that reasons."""

import json
import secrets

from openai.types import responses
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from assistant.team.providers import Provider
from tests.support.providers.chat_completions import OpenAIStyle, error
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

_WHOLE, _EVENT = TypeAdapter(responses.Response), TypeAdapter(responses.ResponseStreamEvent)
_ITEMS = {
    "message": ("msg", fields_of(responses.ResponseOutputMessageParam)),
    "reasoning": ("rs", fields_of(responses.ResponseReasoningItemParam)),
    "function_call": ("fc", fields_of(responses.ResponseFunctionToolCallParam)),
    "function_call_output": ("fc", fields_of(responses.response_input_param.FunctionCallOutput)),
    "item_reference": ("", {"type", "id"}),
}
_INCOMPLETE = {
    Failure.CUT_OFF: "max_output_tokens",
    Failure.CUT_OFF_CALL: "max_output_tokens",
    Failure.FILTERED: "content_filter",
}


def _response(model, status, output=(), **fields):
    fixed = {"object": "response", "created_at": 1, "tools": [], "tool_choice": "auto"}
    made = {"id": f"resp_{secrets.token_hex(12)}", "model": model, "status": status}
    return fixed | made | {"parallel_tool_calls": True, "output": list(output)} | fields


class Responses(OpenAIStyle):
    name = "openai"
    provider = Provider.OPENAI
    models = ("gpt-5.6", "gpt-5.6-mini")
    endings = StandIn.endings | {Failure.FILTERED, Failure.REFUSED}

    def __init__(self):
        super().__init__()
        self.stored = []  # the requests that OpenAI would keep for 30 days
        self._stored_ids = set()

    @classmethod
    def error_events(cls):
        cause = {"code": "server_error", "message": "An error occurred while processing."}
        failed = {"response": _response(cls.models[0], "failed", error=cause)}
        quota = cls.errors()[Failure.NO_CREDIT][1]["error"]
        return {
            Failure.OVERLOADED_INSIDE: {"type": "response.failed", "sequence_number": 99} | failed,
            Failure.NO_CREDIT_INSIDE: quota | {"type": "error", "sequence_number": 99},
        }

    def frame(self, event):
        return f"event: {event['type']}\n".encode() + super().frame(event)

    def read(self, path, body):
        if path == "/v1/chat/completions" and body.get("tools"):
            raise self.invalid(
                f"Function tools with reasoning_effort are not supported for {body['model']} in "
                "/v1/chat/completions. Please use /v1/responses instead."
            )
        self.check_address(path, body, "responses")
        if body.get("store") is not False:
            self.stored.append(body)
        self.only(fields_of(ResponseCreateParamsStreaming), body, "")
        self.only({"include_obfuscation"}, body.get("stream_options") or (), "stream_options.")
        if body.get("temperature") not in (None, 1):
            raise self.invalid("Unsupported parameter: 'temperature'.")
        if (earlier := body.get("previous_response_id")) and earlier not in self._stored_ids:
            raise self.invalid(f"Previous response with id '{earlier}' not found.")
        for tool in body.get("tools", ()):
            self.only(fields_of(responses.FunctionToolParam), tool, "tools.")
            self.check_tool_name(tool["name"])
        items = body["input"]
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        for index, item in enumerate(items):
            self._check_item(body["model"], item, f"input[{index}].")
        self._check_pairs(items)
        system = [text_of(i["content"]) for i in items if i.get("role") in ("system", "developer")]
        return Asked(
            model=body["model"],
            system="\n".join(filter(None, [body.get("instructions"), *system])),
            turns=[turn for item in items if (turn := _turn(item))],
            tools={tool["name"]: tool["parameters"] for tool in body.get("tools", ())},
            forced=body.get("tool_choice", "auto") not in ("auto", "none"),
            streamed=bool(body.get("stream")),
            body=body,
        )

    def _check_item(self, model, item, where):
        kind = item.get("type", "message")
        if kind not in _ITEMS:
            raise self.invalid(f"Invalid value for '{where}type': '{kind}'.")
        prefix, fields = _ITEMS[kind]
        self.only(fields, item, where)
        if not (item.get("id") or prefix).startswith(prefix):
            raise self.invalid(f"Invalid '{where}id'. Expected an ID that begins with '{prefix}'.")
        if not 0 < len(item.get("call_id", "x")) <= 64:
            raise self.invalid(f"Invalid '{where}call_id': it must have 1 to 64 characters.")
        if kind == "reasoning" and "summary" not in item:
            raise self.invalid(f"Missing required parameter: '{where}summary'.")
        if sealed := item.get("encrypted_content"):
            if not self.made(model, sealed):
                message = "The encrypted content could not be verified."
                raise self.invalid(message, "invalid_encrypted_content")
        elif kind in ("reasoning", "item_reference") and item.get("id") not in self._stored_ids:
            message = (
                f"Item with id '{item.get('id')}' not found. Items are not persisted when `store` "
                "is set to false."
            )
            raise Refusal(404, error(message))
        if kind == "message" and isinstance(item["content"], list):
            types = ("output_text", "refusal") if item["role"] == "assistant" else ("input_text",)
            for part in item["content"]:
                if part["type"] not in types:
                    raise self.invalid(f"Invalid value in '{where}content': '{part['type']}'.")

    def _check_pairs(self, items):
        calls, outputs = (
            {item["call_id"] for item in items if item.get("type") == kind}
            for kind in ("function_call", "function_call_output")
        )
        for each in calls - outputs:
            raise self.invalid(f"No tool output found for function call {each}.")
        for each in outputs - calls:
            raise self.invalid(f"No tool call found for function call output with call_id {each}.")

    def whole(self, asked, reply):
        *_, last = self.events(asked, reply)
        return last["response"]

    def events(self, asked, reply):
        for number, (kind, fields) in enumerate(self._events(asked, reply)):
            yield {"type": f"response.{kind}", "sequence_number": number, **fields}

    def _events(self, asked, reply):
        begun = _response(asked.model, "in_progress")
        yield "created", {"response": begun}
        status = "incomplete" if reply.ending in _INCOMPLETE else "completed"
        writers = [self._reasoning(asked)]
        if reply.pieces:
            writers.append(_message(reply, status))
        writers += [_function_call(reply, each, status) for each in reply.calls]
        output = []
        for index, writer in enumerate(writers):
            item = next(writer)
            yield "output_item.added", {"output_index": index, "item": item}
            for kind, fields in writer:
                place = {} if "item" in fields else {"item_id": item["id"]}
                yield kind, {"output_index": index, **place, **fields}
            output.append(fields["item"])
        if asked.body.get("store") is not False:
            self._stored_ids |= {begun["id"], *(item["id"] for item in output)}
        ended = begun | {"status": status, "output": output, "usage": _usage(asked)}
        if status == "incomplete":
            ended["incomplete_details"] = {"reason": _INCOMPLETE[reply.ending]}
        yield status, {"response": ended}

    def _reasoning(self, asked):
        """Like the other writers, it gives its item as it begins and then its events."""
        item = {"type": "reasoning", "id": f"rs_{secrets.token_hex(12)}", "summary": []}
        thought, sealed, at = self.think(asked), self.sign(asked), {"summary_index": 0}
        part = {"type": "summary_text", "text": thought}
        # The SDK warns that the encrypted content is whole only once the item is done.
        yield item | {"encrypted_content": sealed[:8]}
        yield "reasoning_summary_part.added", at | {"part": part | {"text": ""}}
        for piece in halves(thought):
            yield "reasoning_summary_text.delta", at | {"delta": piece}
        yield "reasoning_summary_text.done", at | {"text": thought}
        yield "reasoning_summary_part.done", at | {"part": part}
        yield "output_item.done", {"item": item | {"summary": [part], "encrypted_content": sealed}}

    def validate(self, document):
        conform(_EVENT if "type" in document else _WHOLE, document)


def _message(reply, status):
    item = {"type": "message", "id": f"msg_{secrets.token_hex(12)}", "role": "assistant"}
    refused, at, said = reply.ending is Failure.REFUSED, {"content_index": 0}, []
    kind, field = ("refusal", "refusal") if refused else ("output_text", "text")
    part = {"type": kind} if refused else {"type": kind, "annotations": []}
    in_text = at if refused else at | {"logprobs": []}
    yield item | {"status": "in_progress", "content": []}
    yield "content_part.added", at | {"part": part | {field: ""}}
    for piece in reply.pieces:
        said.append(piece)
        yield f"{kind}.delta", in_text | {"delta": piece}
    part |= {field: "".join(said)}
    yield f"{kind}.done", in_text | {field: part[field]}
    yield "content_part.done", at | {"part": part}
    yield "output_item.done", {"item": item | {"status": status, "content": [part]}}


def _function_call(reply, call, status):
    ids = {"id": f"fc_{secrets.token_hex(12)}", "call_id": f"call_{secrets.token_hex(12)}"}
    item, text = {"type": "function_call", "name": call.name, **ids}, arguments(reply, call)
    yield item | {"status": "in_progress", "arguments": ""}
    for piece in halves(text):
        yield "function_call_arguments.delta", {"delta": piece}
    yield "function_call_arguments.done", {"arguments": text}
    yield "output_item.done", {"item": item | {"status": status, "arguments": text}}


def _usage(asked):
    sent = tokens(asked.body)
    return {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": sent + 20,
    }


def _turn(item):
    if item.get("type") == "function_call":
        call = Call(item["name"], json.loads(item["arguments"]), item["call_id"])
        return Turn("assistant", calls=[call])
    if item.get("type") == "function_call_output":
        return Turn("tool", text_of(item["output"]))
    if item.get("role") in ("user", "assistant"):
        return Turn(item["role"], text_of(item["content"]))
    return None
