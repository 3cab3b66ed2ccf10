"""`countersign mcp`: let another agent use the assistant."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from assistant.errors import Refusal
from countersign.links import DEFAULT_HOST, DEFAULT_PORT


def mcp(
    url: Annotated[
        str, typer.Option(help="Where Countersign runs.")
    ] = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}",
) -> None:
    """Let another agent submit and follow requests, as an MCP server on stdio.

    It takes a named token from COUNTERSIGN_MCP_TOKEN, and cannot approve.
    """
    if not find_spec("mcp"):
        raise Refusal(
            "This command needs the extra `mcp`. In the checkout, run "
            "`make run EXTRAS=mcp` or `pip install '.[mcp]'`."
        )
    from countersign.mcp_server import serve

    # Not COUNTERSIGN_TOKEN: a server started with that set would take it for the owner's.
    serve(url, os.environ.get("COUNTERSIGN_MCP_TOKEN", "").strip())
