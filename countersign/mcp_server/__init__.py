"""An MCP server for other agents. It calls the HTTP API, and none of its tools decides."""

import asyncio
import time
import uuid
from contextlib import aclosing, suppress
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import Field

from assistant.errors import Refusal, Unavailable
from assistant.ledger.records import RequestStatus
from countersign.logs import set_up_logging
from countersign.mcp_server.api import Api
from countersign.mcp_server.reports import Listing, Page, Request

POLL_SECONDS = 0.25
MAX_WAIT_SECONDS = 45  # many clients give up on a call after a minute
PAGE_SIZE = 20

_INSTRUCTIONS = (
    "Countersign is the owner's assistant for mail and calendar. Submit a request in words, then "
    "follow it. It proposes actions, and the owner decides on them in Countersign: you cannot. "
    "A request's `outcome` says what was done. Its `answer` is a model's and may be wrong. "
    "Never report an action as having happened unless its status is done."
)
_READS = ToolAnnotations(read_only_hint=True)

# It becomes part of a path.
RequestId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", description="The request's `id`.")]


def serve(url: str, token: str) -> None:
    set_up_logging()
    asyncio.run(_serve(Api(url, token)))


async def _serve(api: Api) -> None:
    async with aclosing(api):
        # An agent may well start before Countersign does. Its first call then makes the check.
        with suppress(Unavailable):
            await api.check_token()
        await build_server(api).run_stdio_async()


def build_server(api: Api) -> MCPServer:
    server = _Server(
        "countersign", instructions=_INSTRUCTIONS, version=version("countersign"), log_level=None
    )

    @server.tool()
    async def submit_request(
        text: Annotated[str, Field(description="The whole task, in words.")],
        thread_id: Annotated[
            str | None,
            Field(description="Continue this conversation. That withdraws its pending actions."),
        ] = None,
        idempotency_key: Annotated[
            str | None,
            Field(
                pattern=r"^[!-~]([ -~]*[!-~])?$",
                description="In ASCII. The same key and text return the first request.",
            ),
        ] = None,
    ) -> Request:
        """Ask the assistant for something. This only queues the request: follow it next."""
        key = idempotency_key or str(uuid.uuid4())
        body = {"text": text, "thread_id": thread_id or None}
        await api.check_token()  # if this fails, the request has certainly not arrived
        try:
            return await api.call(
                Request, "POST", "/requests", json=body, headers={"Idempotency-Key": key}
            )
        except Unavailable as error:
            raise Unavailable(
                f"{error} The request may have arrived. So that it is not made twice, submit it "
                f"again only with the idempotency_key {key}"
            ) from None

    @server.tool(annotations=_READS)
    async def follow_request(
        request_id: RequestId,
        wait_seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] = 20,
    ) -> Request:
        """Read a request, once it has ended or needs the owner, or when the wait is over."""
        deadline = time.monotonic() + wait_seconds
        while True:
            request = await api.call(Request, "GET", f"/requests/{request_id}")
            if request.at_rest or time.monotonic() >= deadline:
                return request
            await asyncio.sleep(POLL_SECONDS)

    @server.tool(annotations=_READS)
    async def list_requests(
        thread_id: str | None = None,
        status: RequestStatus | None = None,
        cursor: Annotated[str | None, Field(description="An earlier `next`.")] = None,
    ) -> Listing:
        """List the requests that were made with your token, newest first."""
        given = {"thread_id": thread_id, "status": status, "cursor": cursor, "limit": PAGE_SIZE}
        query = {name: value for name, value in given.items() if value}
        return Listing.of(await api.call(Page, "GET", "/requests", params=query))

    @server.tool()
    async def cancel_request(request_id: RequestId) -> Request:
        """Cancel a request, and stop what can still be stopped. The outcome says what went."""
        return await api.call(Request, "POST", f"/requests/{request_id}/cancel")

    return server


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            # The SDK would drop a misspelt idempotency key, and the request could be made twice.
            if tool.name == name and (unknown := sorted(arguments.keys() - known.keys())):
                raise ToolError(f"{name} has no {unknown[0]!r}. It takes {', '.join(known)}.")
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as error:
            if isinstance(error.__cause__, Refusal):
                raise ToolError(str(error.__cause__)) from None
            raise
