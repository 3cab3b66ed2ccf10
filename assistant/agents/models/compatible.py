"""Any server that speaks Chat Completions, in whichever dialect.

LangChain's client keeps to OpenAI's own: it drops what other servers add to a message and want
back, and its streaming loses calls that have no index. So the transport under it translates.
"""

import json
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

import httpx2
from langchain_core.messages import AIMessage

from assistant.agents.models import history
from assistant.agents.models.call import Call, Client, Json, Quirk
from assistant.agents.models.connection import Connection
from assistant.agents.models.deltas import gather, text_of
from assistant.agents.models.failures import Cause, fault_behind
from assistant.agents.models.openai import chat_through
from assistant.agents.models.reading import without_thoughts
from assistant.agents.models.wire import Wire, is_stream

OLLAMA_PORT = 11434

_NO_SUCH_API = (Cause.UNKNOWN_MODEL, Cause.DENIED, Cause.WRONG_KEY, Cause.BAD_CALL, Cause.UNUSABLE)
_ADDED = "added_by_server"
_OF_A_MESSAGE = ("role", "content", "tool_calls", "function_call", "refusal", "annotations")
_OF_A_CALL = ("id", "type", "function", "index")
# Google documents this for a call that Gemini did not make.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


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
        whole = await gather(reply, exchange.call.listener) if is_stream(reply) else reply.json()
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
    message |= {"role": "assistant", "content": without_thoughts(text_of(content))}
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
