"""One session with an MCP server. The SDK is asynchronous, so it gets a thread with a loop."""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from mcp import Client, ClientSession

T = TypeVar("T")

CLOSING_SECONDS = 10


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
