"""Ollama's own API, which takes the size of the context. It cannot be made to call a tool."""

import json
from base64 import b64encode
from contextvars import ContextVar

import httpx
from langchain_core.messages import AIMessage
from langchain_ollama import ChatOllama

from assistant.agents.models import reading
from assistant.agents.models.call import Call
from assistant.agents.models.connection import Connection
from assistant.agents.models.wire import Wire

_call: ContextVar[Call] = ContextVar("call")


class Api:
    def __init__(self, to: Connection) -> None:
        self._chat = ChatOllama(
            model=to.name,
            base_url=to.url,
            num_ctx=to.context_tokens,
            reasoning=True,  # or LangChain drops the thoughts, which the model wants back
            async_client_kwargs={"transport": _Transport(to)},
        )

    async def answer(self, call: Call) -> AIMessage:
        _call.set(call)
        return await reading.answer_of(self._chat, call)


def _login(url: str) -> dict[str, str]:
    """A proxy in front of Ollama may ask for the user and the password that the address has."""
    address = httpx.URL(url)
    pair = b64encode(f"{address.username}:{address.password}".encode()).decode()
    return {"Authorization": f"Basic {pair}"} if address.userinfo else {}


class _Transport(httpx.AsyncBaseTransport):
    """Says what Ollama's client has no words for. That client is built on httpx, not httpx2."""

    def __init__(self, to: Connection) -> None:
        self._wire = Wire(to, None if to.key else _login(to.url))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content)
        # By default, Ollama drops messages without a word when the context is full.
        body |= {"truncate": False, "shift": False}
        # The client would leave out the types of optional and nested fields.
        body["tools"] = _call.get().tools
        # Whether to think is left to the model. One that cannot would refuse to be told to.
        del body["think"]
        results = [each for each in _call.get().messages if each.type == "tool"]
        sent = [each for each in body["messages"] if each["role"] == "tool"]
        for message, result in zip(sent, results, strict=True):
            message["tool_name"] = result.name or ""
        reply = await self._wire.post(str(request.url), request.headers, json.dumps(body).encode())
        return httpx.Response(200, content=reply.aiter_bytes())
