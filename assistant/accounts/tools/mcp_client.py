"""An MCP server, through the official SDK.

`langchain.mcp` connects and sends in one step, and may send a call again with more input. A call
needs its start between the two, and must be sent once.
"""

import asyncio
import json
import logging
import os
import threading
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from assistant.accounts.connecting import AccountError, Start, Unreachable
from assistant.accounts.tools import CutOff, Endpoint, RemoteTool, ToolAnswer

if TYPE_CHECKING:
    from mcp import Client, ClientSession

T = TypeVar("T")

CLOSING_SECONDS = 10
if TYPE_CHECKING:
    from mcp import ClientSession
    from mcp.types import CallToolResult, Tool

log = logging.getLogger(__name__)

# After a server has kept us waiting in vain, so that it does not slow every call of the model.
REST_SECONDS = 30


@dataclass(frozen=True, repr=False)
class Program:
    command: str
    args: Sequence[str]
    cwd: Path | None
    env: Mapping[str, str]  # the SDK adds PATH, HOME and the like, and nothing else


@dataclass(frozen=True, repr=False)
class Remote:
    url: str
    headers: Mapping[str, str]


class Session:
    """One session with a server. The SDK is asynchronous, so it gets a thread with a loop."""

    def __init__(self, target: Program | Remote) -> None:
        self._target = target
        self._ready: Future[ClientSession] = Future()
        self._ended = asyncio.Event()
        self._requests: set[asyncio.Task[Any]] = set()

    def open(self, timeout: float) -> None:
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._hold(timeout)), name="mcp", daemon=True
        )
        self._thread.start()
        self._ready.result()

    def ask(self, request: Callable[["ClientSession"], Awaitable[T]], timeout: float) -> T:
        answer: Future[T] = Future()

        async def run() -> None:
            try:
                answer.set_result(await asyncio.wait_for(request(self._ready.result()), timeout))
            except asyncio.CancelledError:
                answer.set_exception(ConnectionError())
            except Exception as error:
                answer.set_exception(error)

        def start() -> None:
            self._requests.add(task := asyncio.create_task(run()))
            task.add_done_callback(self._requests.discard)

        self._loop.call_soon_threadsafe(start)
        return answer.result(timeout + 1)  # a loop that is just ending may never start it

    def end(self) -> None:
        """Returns at once. Other threads' requests that are under way still get their answers."""
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._ended.set)

    def join(self) -> None:
        self._thread.join(CLOSING_SECONDS)

    async def _hold(self, timeout: float) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            async with _connected(self._target, timeout) as client:
                self._ready.set_result(client.session)
                await self._ended.wait()
                while self._requests:
                    await asyncio.wait(self._requests)
        except BaseException as error:
            if not self._ready.done():
                self._ready.set_exception(error)


@asynccontextmanager
async def _connected(target: Program | Remote, timeout: float) -> AsyncIterator["Client"]:
    import anyio
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    # The SDK's log and a program's own can both quote a secret or a call's arguments.
    logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
    with anyio.fail_after(timeout) as limit, Path(os.devnull).open("w") as nowhere:
        async with AsyncExitStack() as stack:
            if isinstance(target, Remote):
                # Each request has its own limit, and a stream may rightly be silent for long.
                http = httpx2.AsyncClient(
                    headers=target.headers, timeout=httpx2.Timeout(timeout, read=None)
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(target.url, http_client=http)
            else:
                program = StdioServerParameters(
                    command=target.command,
                    args=list(target.args),
                    cwd=target.cwd,
                    env=dict(target.env),
                )
                transport = stdio_client(program, nowhere)
            # A result that breaks the server's own schema is still proof that the call ran.
            client = Client(transport, cache=None, validate_tool_results=False)
            await stack.enter_async_context(client)
            limit.deadline = float("inf")
            yield client


class McpClient:
    """It keeps one session, since a program is slow to start and may hold state between calls."""

    def __init__(
        self,
        endpoint: Endpoint,
        target: Program | Remote,
        read_only: frozenset[str],
        connect_timeout: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.endpoint, self.read_only = endpoint, read_only
        self._target, self._patience, self._clock = target, connect_timeout, clock
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._resting_until = float("-inf")

    def tools(self) -> Mapping[str, RemoteTool]:
        clean = self.endpoint.without_secrets
        return {
            tool.name: RemoteTool(
                clean(tool.description or ""), json.loads(clean(json.dumps(tool.input_schema)))
            )
            for tool in self._reach()[1]
        }

    def call(self, tool: str, args: Mapping[str, Any], start: Start) -> ToolAnswer:
        session, _ = self._reach()
        start()
        label, timeout = self.endpoint.label, self.endpoint.timeout
        try:
            result = session.ask(lambda mcp: _call(mcp, tool, args), timeout)
        except TimeoutError:
            raise CutOff(f"{label} did not answer within {timeout:g} s.") from None
        except Exception as error:
            log.warning("mcp.cut_off", extra={"server": label, "error": type(error).__name__})
            raise CutOff(f"{label} broke off, or gave no usable answer.") from None
        return ToolAnswer(self.endpoint.without_secrets(result.text), result.is_error)

    def close(self) -> None:
        with self._lock:
            session, self._session = self._session, None
        if session:
            session.end()
            session.join()

    def _reach(self) -> tuple[Session, list["Tool"]]:
        """A session that has just answered. Only a kept one that has died gets a second try."""
        self._check_set_up()
        session, is_new = self._open()
        try:
            return session, session.ask(_list_tools, self._patience)
        except Exception as error:
            session.end()
            with self._lock:
                if self._session is session:
                    self._session = None
            if is_new or isinstance(error, TimeoutError):
                raise self._unreachable(error) from None
        return self._reach()

    def _open(self) -> tuple[Session, bool]:
        with self._lock:
            if self._session:
                return self._session, False
            if self._clock() < self._resting_until:
                raise self._too_slow()
            session = Session(self._target)
            try:
                session.open(self._patience)
            except Exception as error:
                raise self._unreachable(error) from None
            weakref.finalize(self, session.end)
            self._session = session
            return session, True

    def _check_set_up(self) -> None:
        if not find_spec("mcp"):
            raise AccountError(
                f"{self.endpoint.label} needs the extra `mcp`. In the checkout, run "
                "`make run EXTRAS=mcp` or `pip install '.[mcp]'`.",
                code="not_set_up",
            )
        self.endpoint.require_secrets()

    def _unreachable(self, error: Exception) -> Unreachable:
        """The error's own words may hold a secret, so they are left out."""
        label, place = self.endpoint.label, self.endpoint.place
        log.warning("mcp.unreachable", extra={"server": label, "error": type(error).__name__})
        if isinstance(error, TimeoutError):
            self._resting_until = self._clock() + REST_SECONDS
            return self._too_slow()
        if isinstance(self._target, Remote):
            return Unreachable(
                f"{label} cannot be reached at {place}, or refuses us. Check that it runs, and "
                "its url and its key."
            )
        if isinstance(error, OSError) and error.filename:
            return Unreachable(f"{label} cannot be started. Check its command, {place}, and cwd.")
        return Unreachable(f"{label} stopped at once. Run its command by hand to see why.")

    def _too_slow(self) -> Unreachable:
        return Unreachable(
            f"{self.endpoint.label} did not answer within {self._patience:g} s. Check it, or "
            "raise its connect_timeout."
        )


async def _list_tools(session: "ClientSession") -> list["Tool"]:
    from mcp.types import PaginatedRequestParams

    page = await session.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.next_cursor))
        tools += page.tools
    return tools


async def _call(session: "ClientSession", tool: str, args: Mapping[str, Any]) -> ToolAnswer:
    from mcp import MCPError, types

    try:
        result = await session.call_tool(tool, dict(args), allow_input_required=True)
    except MCPError as error:
        if error.code not in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
            raise  # a lost connection looks the same, and the tool may have run
        return ToolAnswer(error.message, is_error=True)
    if not isinstance(result, types.CallToolResult):
        return ToolAnswer("It asks for more input, which Countersign does not give.", is_error=True)
    return ToolAnswer(_text(result), result.is_error)


def _text(result: "CallToolResult") -> str:
    from mcp import types

    parts = []
    for block in result.content:
        match block:
            case (
                types.TextContent(text=text)
                | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
            ):
                parts.append(text)
            case types.ResourceLink(name=name, uri=uri):
                parts.append(f"{name}: {uri}")
            case _:
                parts.append(f"[Content of the type {block.type} is left out.]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)
