"""An OpenAI-compatible server that follows a script, one for each agent."""

import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

AGENTS = {
    "schedule_event": "supervisor",
    "list_events": "calendar",
    "send_email": "email",
    "reply_to_email": "email",
}
USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 20,
    "total_tokens": 120,
    "prompt_tokens_details": {"cached_tokens": 60},
}


def call(name, /, **args):
    # Every call has the same id, as on some real servers.
    function = {"name": name, "arguments": json.dumps(args)}
    return {"id": "call_0", "type": "function", "function": function}


@dataclass
class Http:
    """A reply that is not a completion."""

    status: int
    body: str = '{"error": {"message": "scripted failure"}}'
    content_type: str = "application/json"


class Stream:
    """A streamed reply. A piece is text, the data of an event, or a function to wait on."""

    status = 200
    content_type = "text/event-stream"

    def __init__(self, *pieces, breaks_off=False, usage=None):
        counted = [{"id": "same", "choices": [], "usage": usage}] if usage else []
        end = (delta(finish_reason="stop"), *counted, b"[DONE]")
        self._pieces = pieces if breaks_off else (*pieces, *end)

    def events(self):
        for piece in self._pieces:
            if callable(piece):
                piece()
            elif isinstance(piece, bytes):
                yield b"data: %s\n\n" % piece
            else:
                data = delta(content=piece) if isinstance(piece, str) else piece
                yield f"data: {json.dumps(data)}\n\n".encode()


def delta(finish_reason=None, **fields):
    return {
        "id": "same",
        "choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}],
    }


class ModelServer:
    """A step is text, a call, a list of calls, an `Http`, a `Stream`, or a function giving one."""

    def __init__(self):
        self.streams = True  # otherwise a request for a stream gets plain JSON
        self.obeys = True  # where a call is required, a step that is text declines the task
        self.usage = USAGE  # of each answer, or None
        self.prompts = {}  # by agent, words that only its system prompt has
        self.steps = defaultdict(deque)
        self.received = defaultdict(list)
        self.keys = []
        self.headers = []
        self.unexpected = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def script(self, **steps):
        for agent, each in steps.items():
            self.steps[agent].extend(each)

    def last(self, agent):
        """The last message that the agent was sent."""
        return self.received[agent][-1]["messages"][-1]["content"]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def check(self):
        assert not self.unexpected, "The model was called more often than scripted."
        assert not any(self.steps.values()), "A scripted step was never used."

    def _agent(self, request):
        for agent, words in self.prompts.items():
            if words in request["messages"][0]["content"]:
                return agent
        names = [tool["function"]["name"] for tool in request.get("tools", ())]
        return next((AGENTS[name] for name in names if name in AGENTS), "unknown")

    def reply(self, request):
        agent = self._agent(request)
        self.received[agent].append(request)
        if not self.steps[agent]:
            self.unexpected.append(request["messages"][-1])
            return Http(400)
        step = self.steps[agent].popleft()
        step = step() if callable(step) else step
        if isinstance(step, Http | Stream):
            return step
        if isinstance(step, str) and self.obeys and _may_decline(request):
            step = call("decline_task", reason=step)
        message = {"role": "assistant", "content": step}
        if not isinstance(step, str):
            calls = step if isinstance(step, list) else [step]
            calls = [
                {**each, "id": each["id"] and f"call_{index}"} for index, each in enumerate(calls)
            ]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
        if request.get("stream") and self.streams:
            asked = request.get("stream_options", {}).get("include_usage")
            return Stream(*_pieces(message), usage=asked and self.usage)
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        completion = {"id": "same", "object": "chat.completion", "model": "m", "choices": [choice]}
        return Http(200, json.dumps(completion | {"usage": self.usage}))


def _may_decline(request):
    names = [tool["function"]["name"] for tool in request.get("tools", ())]
    return request.get("tool_choice") == "required" and "decline_task" in names


def _pieces(message):
    yield delta(role="assistant")
    yield from _halves(message["content"] or "")
    for index, each in enumerate(message.get("tool_calls", ())):
        first, rest = _halves(each["function"]["arguments"])
        function = {**each["function"], "arguments": first}
        yield delta(tool_calls=[{**each, "index": index, "function": function}])
        yield delta(tool_calls=[{"index": index, "function": {"arguments": rest}}])


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:
            return  # its sender was killed
        request = json.loads(body)
        model.keys.append(self.headers["Authorization"])
        model.headers.append(self.headers)
        reply = model.reply(request) if self.path == "/v1/chat/completions" else Http(404)
        try:
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            for part in reply.events() if isinstance(reply, Stream) else [reply.body.encode()]:
                self.wfile.write(part)
        except ConnectionError:
            pass  # the client gave up, or was killed

    def log_message(self, *args):
        pass
