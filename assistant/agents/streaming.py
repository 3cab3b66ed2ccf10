"""Streaming an answer underneath the model's client, which still gets one whole reply.

LangChain's own streaming is not retried once it has begun, takes a stream that broke off for a
finished one, and completes the half-written arguments of a tool call by guessing.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any

import httpx2
from openai import DefaultHttpxClient

from assistant.agents.replies import ChatReply, Reply, ResponsesReply

Listener = Callable[[str], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)

_UNKNOWN_OPTION = re.compile(
    r"stream_options|include_usage|(extra|unknown|unrecogni[sz]ed) (field|input|param|request)",
    re.IGNORECASE,
)


@contextmanager
def heard_by(listener: Listener | None) -> Iterator[None]:
    """While the model writes, the listener is given all of the text so far."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class StreamingClient(DefaultHttpxClient):
    _may_ask_for_usage = True  # until the server refuses the option

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if (listener := _listener.get()) is None:
            return super().send(request, **options)
        listener("")  # a retry starts again
        deadline = time.monotonic() + request.extensions["timeout"]["read"]
        unread: dict[str, Any] = options | {"stream": True}
        with_usage = self._may_ask_for_usage and not _to_responses_api(request)
        with closing(super().send(_as_stream(request, with_usage), **unread)) as response:
            content_type = response.headers.get("Content-Type", "").lower()
            if response.is_success and content_type.startswith("text/event-stream"):
                return _gather(response, listener, deadline)
            response.read()
        if with_usage and response.is_error and _UNKNOWN_OPTION.search(response.text):
            self._may_ask_for_usage = False
            return self.send(request, **options)
        # Some servers cannot stream along with tools, and OpenAI not for every account.
        if response.is_error and re.search(r"\bstream", response.text, re.IGNORECASE):
            return super().send(request, **options)
        return response


def _to_responses_api(request: httpx2.Request) -> bool:
    return request.url.path.endswith("/responses")


def _as_stream(request: httpx2.Request, with_usage: bool) -> httpx2.Request:
    headers = request.headers.copy()
    del headers["Content-Length"]
    body = json.loads(request.content) | {"stream": True}
    if with_usage:
        body["stream_options"] = {"include_usage": True}
    return httpx2.Request(
        request.method, request.url, headers=headers, json=body, extensions=request.extensions
    )


def _gather(stream: httpx2.Response, listener: Listener, deadline: float) -> httpx2.Response:
    """Trouble is reported as it would be without streaming, so it is retried and explained."""
    request = stream.request
    reply: Reply = ResponsesReply() if _to_responses_api(request) else ChatReply()
    done = False
    for event in httpx2.EventSource(stream):
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("The answer did not end in time.", request=request)
        if done := event.data.startswith("[DONE]"):
            break
        if not event.data:
            continue
        try:
            piece = json.loads(event.data)
            if error := reply.error_in(piece):
                return httpx2.Response(500, json={"error": error}, request=request)
            reply.add(piece)
        except (ValueError, LookupError, TypeError, AttributeError):
            return httpx2.Response(200, text=event.data, request=request)
        listener(reply.text)
    if (whole := reply.whole(done=done)) is None:
        raise httpx2.RemoteProtocolError("The answer broke off.", request=request)
    # Written as ASCII, because a piece can end in half a surrogate pair.
    headers = {"Content-Type": "application/json"}
    return httpx2.Response(200, headers=headers, content=json.dumps(whole), request=request)
