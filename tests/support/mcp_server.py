"""An MCP server made with the official SDK. It adds each call that it gets to a file.

As a program it speaks stdio: `python mcp_server.py CALLS_FILE`.
"""

import json
import os
import socket
import sys
import threading
from pathlib import Path
from typing import Literal

import anyio
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


def calls_in(file):
    """Each call so far, as a pair of the tool and its arguments."""
    lines = file.read_text().splitlines() if file.exists() else []
    return [tuple(json.loads(line)) for line in lines]


def stdio_table(name, file, more=""):
    """The lines of team.toml that start this server."""
    command, args = json.dumps(sys.executable), json.dumps([__file__, str(file)])
    return f"[mcp.{name}]\ncommand = {command}\nargs = {args}\n{more}\n"


def build(file):
    server = MCPServer("notes", log_level="CRITICAL")

    def record(tool, **args):
        with file.open("a") as calls:
            calls.write(json.dumps([tool, args]) + "\n")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def look_up(topic: str) -> str:
        """Find the notes on a topic."""
        record("look_up", topic=topic)
        return f"Notes on {topic}"

    @server.tool()
    def save(
        message: str,
        type: Literal["note", "task"] = "note",
        copies: int = 1,
        tags: list[str] | None = None,
        pinned: bool = False,
    ) -> str:
        """Save a note."""
        record("save", message=message, type=type, copies=copies, tags=tags, pinned=pinned)
        return f"Saved {message}"

    @server.tool()
    def run_code(code: str) -> str:
        """Run a program. This one only says that it did."""
        record("run_code", code=code)
        return "Exit status 0"

    @server.tool()
    def refuse() -> str:
        record("refuse")
        raise ToolError("The notebook is full")

    @server.tool()
    async def hang() -> str:
        record("hang")
        await anyio.sleep_forever()

    return server, record


class HttpServer:
    """The same over HTTP, in a thread. It can be stopped, and started again on its port."""

    def __init__(self, file):
        self.file, self.port, self.keys = file, 0, set()
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    @property
    def calls(self):
        return calls_in(self.file)

    def table(self, name, more=""):
        return f'[mcp.{name}]\nurl = "{self.url}"\n{more}\n'

    def start(self):
        self.mcp, _ = build(self.file)
        app = self.mcp.streamable_http_app()

        async def noting_keys(scope, receive, send):
            self.keys.add(dict(scope.get("headers", ())).get(b"authorization"))
            await app(scope, receive, send)

        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        config = uvicorn.Config(noting_keys, log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def close(self):
        self._server.should_exit = True
        self._thread.join()


def main():
    server, record = build(Path(sys.argv[1]))

    @server.tool()
    def crash() -> str:
        record("crash")
        os._exit(1)

    @server.tool()
    def surroundings() -> str:
        return json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ)})

    server.run()


if __name__ == "__main__":
    main()
