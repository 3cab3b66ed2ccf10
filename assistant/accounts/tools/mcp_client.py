"""An MCP server, through the official SDK.

`langchain.mcp` connects and sends in one step, and may send a call again with more input. A call
needs its start between the two, and must be sent once.
"""

import json
import logging
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from assistant.accounts.connecting import AccountError, Start, Unreachable
from assistant.accounts.tools import CutOff, Endpoint, RemoteTool, Result
from assistant.accounts.tools.session import Program, Remote, Session

if TYPE_CHECKING:
    from mcp import ClientSession
    from mcp.types import CallToolResult, Tool

log = logging.getLogger(__name__)

# After a server has kept us waiting in vain, so that it does not slow every call of the model.
REST_SECONDS = 30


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

    def call(self, tool: str, args: Mapping[str, Any], start: Start) -> Result:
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
        return Result(self.endpoint.without_secrets(result.text), result.is_error)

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
                "`make run EXTRAS=mcp` or `pip install '.[mcp]'`."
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


async def _call(session: "ClientSession", tool: str, args: Mapping[str, Any]) -> Result:
    from mcp import MCPError, types

    try:
        result = await session.call_tool(tool, dict(args), allow_input_required=True)
    except MCPError as error:
        if error.code not in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
            raise  # a lost connection looks the same, and the tool may have run
        return Result(error.message, is_error=True)
    if not isinstance(result, types.CallToolResult):
        return Result("It asks for more input, which Countersign does not give.", is_error=True)
    return Result(_text(result), result.is_error)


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
