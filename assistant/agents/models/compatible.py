"""Any server that speaks Chat Completions, in whichever dialect.

LangChain's client keeps to OpenAI's own: it drops what other servers add to a message and want
back, and its streaming loses calls that have no index. So the transport under it translates.
"""

import asyncio
import json
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx2
from langchain_core.messages import AIMessage

from assistant.agents.models import history
from assistant.agents.models.call import Call, Client, Json, Listener, Quirk
from assistant.agents.models.connection import Connection
from assistant.agents.models.failures import Cause, Fault, fault_behind
from assistant.agents.models.openai import chat_through
from assistant.agents.models.reading import characters_in, check_size, without_thoughts
from assistant.agents.models.wire import Wire, is_stream

OLLAMA_PORT = 11434
END_SECONDS = 0.1  # the wait for a stream to close after its last event

_NO_SUCH_API = (Cause.UNKNOWN_MODEL, Cause.DENIED, Cause.WRONG_KEY, Cause.BAD_CALL, Cause.UNUSABLE)
_ADDED = "added_by_server"
_OF_A_MESSAGE = ("role", "content", "tool_calls", "function_call", "refusal", "annotations")
_OF_A_CALL = ("id", "type", "function", "index")
# Google documents this for a call that Gemini did not make.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# A server may repeat these with every piece. Any other text comes in parts.
_LABELS = ("role", "type", "id", "name", "format", "channel")


class Api:
    """Calls Ollama on its own API, although it was set up as a compatible server.

    Its Chat Completions endpoint takes no size for the context, and drops what does not fit.
    """

    def __init__(self, to: Connection) -> None:
        self._to = replace(to, url=to.url.rstrip("/").removesuffix("/v1"))
        self._compatible = _Completions(to)
        self._may_be_ollama = urlsplit(to.url).port == OLLAMA_PORT
        self._is_ollama: bool | None = None  # not known until a call has been answered

    async def answer(self, call: Call) -> AIMessage:
        answer = None
        if not self._may_be_ollama:
            answer = await self._compatible.answer(call)
            if answer.response_metadata.get("system_fingerprint") != "fp_ollama":
                return answer
            self._may_be_ollama = True  # and that answer may be to a shortened prompt
        if self._is_ollama is not False and (own := await self._from_own_api(call)):
            self._is_ollama = True
            return own
        answer = answer or await self._compatible.answer(call)
        self._is_ollama = False
        return answer

    async def _from_own_api(self, call: Call) -> AIMessage | None:
        """None if this is no Ollama, or if a proxy in front of it passes on only `/v1`."""
        try:
            return await self._ollama.answer(call)
        except Exception as error:
            if self._is_ollama or fault_behind(error).cause not in _NO_SUCH_API:
                raise
            return None

    @cached_property
    def _ollama(self) -> Client:
        from assistant.agents.models import ollama

        return ollama.Api(self._to)


@dataclass
class _Exchange:
    call: Call
    added: Json = field(default_factory=dict)  # by the server, to its answer


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class _Completions:
    def __init__(self, to: Connection) -> None:
        self._chat = chat_through(_Translator(to), to, use_responses_api=False)

    async def answer(self, call: Call) -> AIMessage:
        _exchange.set(exchange := _Exchange(call))
        answer = await self._chat.ainvoke(call.messages)
        if exchange.added:
            answer.additional_kwargs[_ADDED] = exchange.added
        return answer


class _Translator(Wire):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = _exchange.get()
        body = json.dumps(_completed(json.loads(request.content), exchange.call)).encode()
        reply = await self.post(str(request.url), request.headers, body)
        # Some servers answer with plain JSON although they were asked for a stream.
        whole = await _gather(reply, exchange.call.listener) if is_stream(reply) else reply.json()
        exchange.added = _take_additions(whole["choices"][0]["message"])
        # Written as ASCII, because a piece of a stream can end in half a surrogate pair.
        kind = {"Content-Type": "application/json"}
        return httpx2.Response(200, headers=kind, content=json.dumps(whole))


def _completed(body: Json, call: Call) -> Json:
    for sent, message in zip(body["messages"], call.messages, strict=True):
        _put_back(sent, message.additional_kwargs.get(_ADDED, {}), call.quirks)
    if call.tools:
        body["tools"] = call.tools
    if call.forces_tool:
        body["tool_choice"] = "required"
    body["stream"] = call.streams
    if call.streams and Quirk.NO_STREAM_USAGE not in call.quirks:
        body["stream_options"] = {"include_usage": True}
    return body


def _take_additions(message: Json) -> Json:
    """Leaves the message as OpenAI would have sent it."""
    added = _beyond(_OF_A_MESSAGE, message)
    content = message.get("content") or ""
    message |= {"role": "assistant", "content": without_thoughts(_text_of(content))}
    if message["content"] != content:
        added["content"] = content
    calls = message.get("tool_calls") or []
    for call, call_id in zip(calls, history.distinct_ids(c.get("id") for c in calls), strict=True):
        call["id"] = call_id
        if isinstance(arguments := call["function"].get("arguments"), dict):
            call["function"]["arguments"] = json.dumps(arguments)
        if more := _beyond(_OF_A_CALL, call):
            added.setdefault("tool_calls", {})[call_id] = more
    return added


def _beyond(usual: tuple[str, ...], fields: Json) -> Json:
    return {name: each for name, each in fields.items() if name not in usual and each is not None}


def _put_back(message: Json, added: Json, quirks: frozenset[Quirk]) -> None:
    message |= {name: value for name, value in added.items() if name != "tool_calls"}
    calls = message.get("tool_calls", [])
    for call in calls:
        call |= added.get("tool_calls", {}).get(call["id"], {})
    # What another model wrote has neither of these.
    if calls and Quirk.NEEDS_SIGNATURE in quirks:
        calls[0].setdefault("extra_content", _NO_SIGNATURE)
    if message["role"] == "assistant" and Quirk.NEEDS_REASONING in quirks:
        message["reasoning_content"] = message.get("reasoning_content") or " "


async def _gather(stream: httpx2.Response, listener: Listener | None) -> Json:
    """The reply that a plain call would have had, with every field that the server sent."""
    whole: Json = {}
    message: Json = {}
    calls, ending, size = _Calls(), None, 0
    events = aiter(httpx2.EventSource(stream))
    async for event in events:
        if event.data.startswith("[DONE]"):
            ending = ending or "stop"
            # Only a connection that was read to its end can be used for the next call.
            with suppress(StopAsyncIteration, TimeoutError, Fault):
                await asyncio.wait_for(anext(events), END_SECONDS)
            break
        piece = json.loads(event.data or "{}")
        whole |= {name: value for name, value in piece.items() if value}  # usage is a total so far
        for choice in piece.get("choices") or ():
            delta = choice.get("delta") or {}
            check_size(size := size + characters_in(delta))
            for part in delta.pop("tool_calls", None) or ():
                calls.add(part)
            _extend(message, delta)
            ending = choice.get("finish_reason") or ending
        if listener:
            listener(_text_of(message.get("content") or ""))
    if not ending:
        raise Fault(Cause.BROKE_OFF)
    message["tool_calls"] = calls.all
    return whole | {"choices": [{"index": 0, "message": message, "finish_reason": ending}]}


def _text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content if block.get("type") == "text")


class _Calls:
    def __init__(self) -> None:
        self.all: list[Json] = []
        self._by_index: dict[int | None, Json] = {}

    def add(self, part: Json) -> None:
        index = part.pop("index", None)
        call = self._by_index.get(index)
        if call is None or _is_another(call, part):
            call = self._by_index[index] = {"type": "function", "function": {"arguments": ""}}
            self.all.append(call)
        _extend(call, part)


def _is_another(call: Json, part: Json) -> bool:
    """Some servers give every call the same index, or none. Others repeat the name."""
    function = part.get("function") or {}
    before, more = call["function"]["arguments"], function.get("arguments") or ""
    other_id = bool(part.get("id")) and part["id"] != call.get("id")
    begins_anew = str(before).endswith("}") and str(more).startswith("{")
    return bool(function.get("name")) and (other_id or begins_anew)


def _extend(whole: Json, part: Json) -> None:
    for name, more in part.items():
        before = whole.get(name)
        if not before:
            whole[name] = before if more is None else more
        elif more and name not in _LABELS:
            whole[name] = _joined(before, more)


def _joined(before: Any, more: Any) -> Any:
    match before, more:
        case str(), str():
            return before + more
        case dict(), dict():
            _extend(before, more)
            return before
        case ((str() | list()), (str() | list())):
            blocks = _blocks(before)
            for block in _blocks(more):
                if blocks and _continues(blocks[-1], block):
                    _extend(blocks[-1], block)
                else:
                    blocks.append(block)
            return blocks
    return more


def _blocks(content: str | list[Any]) -> list[Any]:
    """Mistral sends its thoughts as blocks, and then the answer as plain text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _continues(block: object, more: object) -> bool:
    """Text comes in pieces, but anything sealed comes whole."""
    return (
        isinstance(block, dict)
        and isinstance(more, dict)
        and all(block.get(name) == more.get(name) for name in ("type", "index"))
        and not block.get("signature")
        and any(name in block for name in ("text", "summary", "thinking"))
    )
