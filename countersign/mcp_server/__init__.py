"""An MCP server for other agents. It is a client of the HTTP API, which enforces the scopes."""

import asyncio
from contextlib import aclosing, suppress

from assistant.errors import Unavailable
from countersign.logs import set_up_logging
from countersign.mcp_server.api import Api
from countersign.mcp_server.tools import build_server


def serve(url: str, token: str) -> None:
    set_up_logging()
    asyncio.run(_serve(Api(url, token)))


async def _serve(api: Api) -> None:
    async with aclosing(api):
        # An agent may well start before Countersign does. Its first call then makes the check.
        with suppress(Unavailable):
            await api.check_token()
        await build_server(api).run_stdio_async()
