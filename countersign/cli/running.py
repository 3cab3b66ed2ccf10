"""Commands that run Countersign, and let you in."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from assistant.errors import Refusal
from countersign.cli.terminal import open_app, say
from countersign.links import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_URL, live_url, sign_in_link
from worker.garbage import stay_small

DEFAULT_CONCURRENCY = 32

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
Concurrency = Annotated[int, typer.Option(min=1, help="How many requests to work on at once.")]


def serve(
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
) -> None:
    """Run the pages, the API and a worker in one process."""
    _run((host, port), concurrency)


def web(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT) -> None:
    """Run the pages and the API."""
    _run((host, port), None)


def worker(concurrency: Concurrency = DEFAULT_CONCURRENCY) -> None:
    """Run the agents and carry out what is approved."""
    _run(None, concurrency)


def login() -> None:
    """Print a new sign-in link."""
    app = open_app()
    live = live_url(app.settings)
    # With a public address, the pages may be on another machine.
    if not (live or app.settings.public_url):
        say("Countersign is not running. This link works once `countersign serve` is.", err=True)
    say(sign_in_link(app.settings, app.access, live or DEFAULT_URL))


def _run(listen: tuple[str, int] | None, concurrency: int | None) -> None:
    from countersign.processes import run  # the other commands start faster without Celery

    stay_small()
    run(listen=listen, concurrency=concurrency)


def mcp(
    url: Annotated[str, typer.Option(help="Where Countersign runs.")] = DEFAULT_URL,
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
