"""The model and the mail server that every subject talks to. They count what they are sent."""

import json
import os
import secrets
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from aiosmtpd.controller import Controller

from benchmarks.speed import script
from benchmarks.speed.script import Json
from tests.support.waiting import free_port


class Model(ThreadingHTTPServer):
    """The name of the model that is asked for is the time that it takes, in seconds."""

    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Completions)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.prompts: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # a subject ends with its connections open

    def shared_prefix(self, last: int) -> float:
        """The share of the last prompts' text that some earlier request's prompt began with."""
        earlier, latest = self.prompts[-5 * last : -last], self.prompts[-last:]
        shared = sum(
            max(len(os.path.commonprefix([prompt, other])) for other in earlier)  # noqa: RUF071
            for prompt in latest
        )
        return shared / sum(map(len, latest))


class _Completions(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = json.dumps([call.get("tools"), call["messages"]], separators=(",", ":"))
        self.server.prompts.append(prompt)
        time.sleep(float(call["model"]))
        kind, body = _completion(call, len(prompt) // 4)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _completion(call: Json, tokens: int) -> tuple[str, bytes]:
    step = script.reply(call)
    message: Json = {"role": "assistant", "content": step}
    if not isinstance(step, str):
        message |= {"content": None, "tool_calls": list(_tool_calls(step))}
    streamed = call.get("stream")
    choice = {"index": 0, "delta" if streamed else "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 30, "total_tokens": tokens + 30}
    whole = {"id": secrets.token_hex(8), "model": "m", "choices": [choice], "usage": usage}
    if streamed:
        return "text/event-stream", f"data: {json.dumps(whole)}\n\ndata: [DONE]\n\n".encode()
    return "application/json", json.dumps(whole).encode()


def _tool_calls(calls: list[tuple[str, Json]]) -> Iterator[Json]:
    for index, (name, args) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(args)}
        yield {"index": index, "id": secrets.token_hex(8), "type": "function", "function": function}


class Smtp:
    def __init__(self) -> None:
        self.port = free_port()
        self.mails: list[tuple[float, bytes]] = []
        Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60).start()

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:  # noqa: N802
        self.mails.append((time.time(), envelope.content))
        return "250 Queued"

    def arrivals(self, number: int) -> list[float]:
        """When the mail of this request came, as often as it came."""
        line = f"\r\nSubject: {script.subject_of(number)}\r\n".encode()
        return [moment for moment, content in self.mails if line in content]
