"""The one way out to a model's server, underneath every provider's client.

Five clients have five ways to report an error, take headers from the environment, and read a reply
of any size. Here the same rules hold for all of them.
"""

import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from assistant.agents.models.connection import Connection
from assistant.agents.models.failures import Cause, Fault, refusal

# A stream wraps every few characters of an answer in some hundreds of bytes.
MAX_STREAM_BYTES = 64_000_000
MAX_BODY_BYTES = 4_000_000  # also of one line of a stream
CONNECT_SECONDS = 10

_OF_THE_PROTOCOL = ("accept", "anthropic-version", "content-type", "user-agent")
_STREAMS = ("text/event-stream", "application/x-ndjson")

_replies: ContextVar[AsyncExitStack] = ContextVar("replies")


@asynccontextmanager
async def closing_replies() -> AsyncIterator[None]:
    """Not every client closes a stream that is given up, and its server would go on writing."""
    async with AsyncExitStack() as stack:
        _replies.set(stack)
        yield


class Wire(httpx2.AsyncBaseTransport):
    def __init__(self, to: Connection, credentials: Mapping[str, str] | None = None) -> None:
        if credentials is None:
            credentials = {"Authorization": f"Bearer {to.secret}"}
        self._headers = httpx2.Headers(to.headers)
        self._headers.update(credentials)
        # It follows no redirect, which would take the key and the owner's mail elsewhere.
        self._http = httpx2.AsyncClient(
            proxy=to.proxy,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
        )

    def client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=self, timeout=None, trust_env=False)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await self.post(str(request.url), request.headers, request.content)

    async def post(self, url: str, headers: Mapping[str, str], body: bytes) -> httpx2.Response:
        """Any error is raised as a `Fault`, also one that comes in the middle of a stream."""
        sent = httpx2.Headers({name: headers[name] for name in _OF_THE_PROTOCOL if name in headers})
        sent.update(self._headers)
        request = self._http.build_request("POST", url, headers=sent, content=body)
        with _lost_as(Cause.UNREACHABLE):
            response = await self._http.send(request, stream=True)
        _replies.get().push_async_callback(response.aclose)
        kind = {"Content-Type": response.headers.get("Content-Type", "")}
        if response.is_success and is_stream(response):
            return httpx2.Response(200, headers=kind, content=_lines(response), request=request)
        whole = b"".join([piece async for piece in _pieces(response, MAX_BODY_BYTES)])
        error = _error_in(whole)
        if error or not response.is_success:
            error = error or _parsed(whole) or whole.decode(errors="replace")
            raise refusal(response.status_code, error, retry_after(response.headers, error))
        return httpx2.Response(200, headers=kind, content=whole, request=request)


def is_stream(response: httpx2.Response) -> bool:
    return str(response.headers.get("Content-Type", "")).lower().startswith(_STREAMS)


async def _lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Whole ones only, so that no client sees a line before it has been checked."""
    rest = b""
    async for piece in _pieces(response, MAX_STREAM_BYTES):
        lines, end, rest = (rest + piece).rpartition(b"\n")
        if len(rest) > MAX_BODY_BYTES:
            raise _too_large(MAX_BODY_BYTES)
        _check(lines, response)
        yield lines + end
    _check(rest, response)
    if rest.strip() and _parsed(rest) is None and b"[DONE]" not in rest:
        raise Fault(Cause.BROKE_OFF)
    yield rest


def _check(lines: bytes, response: httpx2.Response) -> None:
    for line in lines.splitlines():
        if error := _error_in(line):
            raise refusal(200, error, retry_after(response.headers, error))


async def _pieces(response: httpx2.Response, limit: int) -> AsyncIterator[bytes]:
    size = 0
    with _lost_as(Cause.BROKE_OFF):
        async for piece in response.aiter_bytes():
            if (size := size + len(piece)) > limit:
                raise _too_large(limit)
            yield piece


def _too_large(limit: int) -> Fault:
    return Fault(Cause.TOO_LARGE, f"The limit is {limit:,} bytes.")


@contextmanager
def _lost_as(cause: Cause) -> Iterator[None]:
    try:
        yield
    except httpx2.TransportError as error:
        raise Fault(cause, str(error)) from error


def _parsed(text: bytes) -> Any:
    with suppress(ValueError):
        return json.loads(text.removeprefix(b"data:"))


def _error_in(text: bytes) -> object:
    """Of a whole body, or of one event of a stream."""
    if b'"error"' not in text:
        return None
    match _parsed(text):
        case {"error": error} | [{"error": error}] if error:
            return error
        case {"response": {"error": error}} | {"choices": [{"error": error}]}:
            return error
        case {"type": "error"} | {"object": "error"} as error:
            return error
    return None


def retry_after(headers: httpx2.Headers, error: object) -> float | None:
    """In seconds. Google gives it in the error."""
    with suppress(KeyError, ValueError):
        return int(headers["Retry-After-Ms"]) / 1000
    if re.fullmatch(r"\d+(\.\d+)?", given := headers.get("Retry-After", "")):
        return float(given)
    with suppress(TypeError, ValueError):
        return (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
    delay = re.search(r"'retryDelay': '(\d+(\.\d+)?)s'", str(error))
    return float(delay[1]) if delay else None
