"""An OpenAI-compatible server on loopback that says what a play tells it to."""

import json
import threading
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Step = str | dict[str, Any]  # an answer, or a call of a tool
Play = Generator[Step, str, None]  # it is sent the result of each step


def use(tool: str, /, **args: object) -> Step:
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"id": "call", "type": "function", "function": function}


class Puppet(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def perform(self, play: Play) -> None:
        self._play, self._begun = play, False

    def reply(self, heard: str) -> dict[str, Any]:
        step = self._play.send(heard) if self._begun else next(self._play)
        self._begun = True
        said = {"content": step} if isinstance(step, str) else {"tool_calls": [step]}
        choice = {"index": 0, "message": {"role": "assistant", **said}, "finish_reason": "stop"}
        return {"id": "reply", "object": "chat.completion", "model": "puppet", "choices": [choice]}

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Puppet
    timeout = 30

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            status, body = 200, self.server.reply(request["messages"][-1]["content"])
        except StopIteration:
            status, body = 400, {"error": {"message": "The play is over."}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
