"""What all stand-ins share: the script, the HTTP server, and the ways in which a reply stalls."""

import json
import re
import secrets
import select
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, repeat
from urllib.parse import urlsplit

from assistant.team.providers import Provider
from tests.support.model_server import AGENTS
from tests.support.providers.script import HALF, THOUGHT, Call, Failure, Reply, Words

_AGENTS = {**AGENTS, "give_verdict": "triage"}
_STALLS = {Failure.BREAKS_OFF, Failure.SILENT, Failure.KEEP_ALIVES, Failure.ENDLESS}
_INSIDE = {
    Failure.OVERLOADED_INSIDE: Failure.OVERLOADED,
    Failure.NO_CREDIT_INSIDE: Failure.NO_CREDIT,
}


class Refusal(Exception):
    def __init__(self, status, body):
        super().__init__(status, body)
        self.status, self.body = status, body


class _Interrupted(Exception):
    """Stops a wire format in the middle of its text."""


class StandIn:
    """A step is text, `Words`, calls, a `Reply`, a `Failure`, or a function of `Asked`.

    With no steps for the agent "probe", a request that offers a single tool gets a call of it, and
    then an answer to its result. A subclass is one wire format. It gives:

    - `authorise(headers)`, `look_up(path, body)` and `read(path, body)`, which raise `Refusal`
    - `whole(asked, reply)` and `events(asked, reply)`, a plain and a streamed reply
    - `validate(document)`, which holds either against the provider's own types
    """

    name: str
    provider: Provider
    models: tuple[str, ...]  # the first is the usual one
    base_path = ""
    stream_type = "text/event-stream"
    keep_alive = b": keep-alive\n\n"
    opening = b""  # comes before a plain reply
    closing = b""  # comes after the last event
    endings = frozenset({Failure.CUT_OFF, Failure.CUT_OFF_CALL, Failure.EMPTY})

    def __init__(self):
        self.model = self.models[0]
        self.key = f"key-{secrets.token_hex(8)}"
        self.prompts = {}  # by agent, words that only its system prompt has
        self.steps = defaultdict(deque)
        self.otherwise = None  # the step for any agent that has none left
        self.received = defaultdict(list)  # by agent, what was accepted
        self.bodies = []  # of every request, accepted or not
        self.headers = []
        self.refusals = []
        self.issued = {}  # each thought and signature, and the model that made it
        self._faults, self._sent = [], []
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.base_path}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    @classmethod
    def errors(cls):
        """The status and the body of each failure that this service tells by its status."""
        return {}

    @classmethod
    def error_events(cls):
        """The event for each failure that this service can report after a 200."""
        return {}

    @classmethod
    def can(cls, failure):
        return failure in {*cls.endings, *cls.errors(), *cls.error_events(), *_STALLS}

    @property
    def settings(self):
        server = self.provider.server
        key = {server.key_variable.lower(): self.key} if server.key_variable else {}
        where = {server.url_variable.lower(): self.url}
        return {"model": self.model, "model_provider": self.provider.value, **where, **key}

    @property
    def key_variable(self):
        """The variable in which `table` expects the key."""
        return f"KEY_{self._server.server_port}"

    def table(self, name, **keys):
        usual = {"provider": self.provider.value, "model": self.model, "base_url": self.url}
        if self.provider.server.key_variable:
            usual["api_key_env"] = self.key_variable
        lines = (f"{key} = {json.dumps(value)}" for key, value in (usual | keys).items())
        return "\n".join([f"[models.{name}]", *lines, ""])

    def script(self, **steps):
        for agent, each in steps.items():
            self.steps[agent].extend(each)

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def check(self):
        assert not self._faults, self._faults
        unused = {agent: list(steps) for agent, steps in self.steps.items() if steps}
        assert not unused, f"Never used: {unused}. Refused: {self.refusals}"
        for document in self._sent:
            self.validate(document)

    def think(self, asked):
        return self._issue(asked, f"{THOUGHT} on {secrets.token_hex(8)}.")

    def sign(self, asked):
        return self._issue(asked, secrets.token_hex(16))  # which is also valid as base64

    def made(self, model, value):
        return self.issued.get(value) == model

    def frame(self, event):
        return f"data: {json.dumps(event)}\n\n".encode()

    def plain_error(self, failure):
        """Most services hold back the status of a plain reply until they know it."""
        return self.errors()[_INSIDE[failure]]

    def _issue(self, asked, value):
        self.issued[value] = asked.model
        asked.issued.append(value)
        return value

    def _serve(self, http, raw):
        path, body = urlsplit(http.path).path, json.loads(raw) if raw else None
        self.bodies.append(raw.decode())
        self.headers.append(http.headers)
        try:
            self.authorise(http.headers)
            if (found := self.look_up(path, body)) is not None:
                return http.send(200, found)
            asked = self.read(path, body)
        except Refusal as refusal:
            self.refusals.append(refusal.body)
            return http.send(refusal.status, refusal.body)
        try:
            return self._play(http, asked, self._next_step(asked))
        except ConnectionError:
            asked.hung_up.set()
            raise

    def _agent(self, asked):
        by_prompt = (agent for agent, words in self.prompts.items() if words in asked.system)
        by_tool = (_AGENTS[name] for name in asked.tools if name in _AGENTS)
        probing = len(asked.tools) == 1 and "give_verdict" not in asked.tools
        return next(by_prompt, "probe" if probing else next(by_tool, "unknown"))

    def _next_step(self, asked):
        agent = self._agent(asked)
        self.received[agent].append(asked)
        if self.steps[agent] or self.otherwise:
            step = self.steps[agent].popleft() if self.steps[agent] else self.otherwise
            return step(asked) if callable(step) else step
        if agent == "probe":
            return _pass_probe(asked)
        self._faults.append(f"No step is left for {agent}, who was sent: {asked.last[:300]}")
        return Refusal(400, {"error": {"message": "The script has no step left."}})

    def _play(self, http, asked, step):
        if isinstance(step, Refusal):
            return http.send(step.status, step.body)
        if isinstance(step, Failure):
            assert self.can(step), f"{self.name} has no such failure as {step}."
            if step in self.errors():
                return http.send(*self.errors()[step])
            if step in _INSIDE and not asked.streamed:
                return http.send(*self.plain_error(step))
            if step is Failure.SILENT:
                return self._hold(http, b"")
        reply = _reply(asked, step)
        if asked.streamed:
            return self._stream(http, asked, step, reply)
        return self._answer_plainly(http, asked, step, reply)

    def _stream(self, http, asked, step, reply):
        http.begin(self.stream_type)
        try:
            for event in self.events(asked, reply):
                if step is not Failure.ENDLESS:
                    self._sent.append(event)
                http.write(self.frame(event))
            http.write(self.closing)
        except _Interrupted:
            if step is Failure.KEEP_ALIVES:
                self._hold(http, self.keep_alive)
            elif step is not Failure.BREAKS_OFF:
                http.write(self.frame(self.error_events()[step]))
        http.end()

    def _answer_plainly(self, http, asked, step, reply):
        if not (isinstance(step, Failure) and step in _STALLS):
            self._sent.append(document := self.whole(asked, reply))
            return http.send(200, document, self.opening)
        http.begin("application/json")
        if step is Failure.KEEP_ALIVES:
            self._hold(http, b"\n")
        start = json.dumps(self.whole(asked, Reply([HALF]))).partition(HALF)[0]
        http.write(start.encode())
        if step is Failure.ENDLESS:
            for piece in reply.pieces:
                http.write(piece.encode())
        raise ConnectionAbortedError

    def _hold(self, http, keep_alive):
        """Until the client hangs up, which is all that makes its socket readable."""
        while not (self._closed.is_set() or select.select([http.connection], [], [], 0.02)[0]):
            http.write(keep_alive)
        raise ConnectionAbortedError


def _reply(asked, step):
    match step:
        case Reply():
            return replace(step, calls=[replace(each) for each in step.calls])
        case str():
            return Reply(halves(step))
        case Words():
            return Reply(_spoken(step.pieces))
        case Call():
            return Reply(calls=[replace(step)])
        case list():
            return Reply(calls=[replace(each) for each in step])
        case Failure.EMPTY:
            return Reply(ending=step)
        case Failure.CUT_OFF_CALL:
            name, schema = next(iter(asked.tools.items()))
            return Reply(calls=[Call(name, _fitting(schema, repeat(HALF)))], ending=step)
        case Failure.CUT_OFF | Failure.FILTERED | Failure.REFUSED:
            return Reply(halves(HALF), ending=step)
        case Failure.ENDLESS:
            # It stops at 30 MB, so that a client with no limit fails its test and not the machine.
            return Reply(islice(repeat("and on " * 600), 7000))
    return Reply(_spoken([HALF, _interrupt]))


def _spoken(pieces):
    for piece in pieces:
        if callable(piece):
            piece()
        else:
            yield piece


def _interrupt():
    raise _Interrupted


def _pass_probe(asked):
    if asked.turns[-1].role == "tool":
        return f"The tool says: {asked.last}"
    [(name, schema)] = asked.tools.items()
    return Call(name, _fitting(schema, iter(re.findall(r"\d{4}-\d\d-\d\d", asked.last))))


def _fitting(schema, texts):
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type", "string").lower():
        case "object":
            fields = schema.get("properties", {})
            return {name: _fitting(fields[name], texts) for name in schema.get("required", ())}
        case "array":
            return [_fitting(schema.get("items", {}), texts)]
        case "string":
            return next(texts, "text")
        case "boolean":
            return False
    return 1


def halves(text):
    return [each for each in (text[: len(text) // 2], text[len(text) // 2 :]) if each]


def arguments(reply, call):
    """As JSON, of which a cut-off call lacks the end."""
    text = json.dumps(call.args)
    return text[:-3] if reply.ending is Failure.CUT_OFF_CALL else text


def tokens(value):
    return len(value if isinstance(value, str) else json.dumps(value)) // 4


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def fields_of(params):
    """The keys of one of an SDK's typed dictionaries."""
    return params.__required_keys__ | params.__optional_keys__


def conform(adapter, document, departures=()):
    """The SDKs' models take unknown fields, which would let a misspelt one pass."""
    unknown = set(_unknown_fields(adapter.validate_python(document))) - set(departures)
    assert not unknown, f"The SDK does not know {unknown} in {document}."


def _unknown_fields(value):
    if isinstance(value, list):
        for each in value:
            yield from _unknown_fields(each)
    elif hasattr(value, "model_extra"):
        yield from value.model_extra or ()
        yield from _unknown_fields(list(vars(value).values()))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        stand_in = self.server.stand_in
        try:
            stand_in._serve(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ConnectionError:
            raise
        except Exception as error:
            stand_in._faults.append(repr(error))
            raise

    def do_GET(self):
        self.do_POST()

    def send(self, status, document, opening=b""):
        self.begin("application/json", status)
        self.write(opening + json.dumps(document).encode())
        self.end()

    def begin(self, content_type, status=200):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        if status != 200:
            self.send_header("Retry-After", "0")
            self.send_header("Retry-After-Ms", "1")
        self.end_headers()

    def write(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def end(self):
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass
