"""Proxies before the CalDAV and IMAP servers, which lose, delay and hold back the writes."""

import http.client
import re
import socket
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from random import Random
from socketserver import BaseServer, StreamRequestHandler, ThreadingTCPServer
from typing import Any, TypeVar

from benchmarks.chaos.evidence import Write
from benchmarks.chaos.plan import MARKER, Blow, Stage
from tests.support.waiting import wait_for

DELAY_SECONDS = (1, 6)
# The first retry comes after two seconds, so a held write lands before, during or after it.
HOLD_SECONDS = (0.5, 8)

T = TypeVar("T")


@dataclass
class _Held:
    writes: Sequence[Write]
    before_retry: bool  # if the retry comes first, this write lands just before it
    released: threading.Event = field(default_factory=threading.Event)
    landed: threading.Event = field(default_factory=threading.Event)


class Proxy:
    """What both protocols share. To drop a line, it raises ConnectionError."""

    def __init__(self, seed: int) -> None:
        self.writes: list[Write] = []
        self.away_until = 0.0
        # Told of each write. It answers with the fault that strikes there.
        self.reach: Callable[[Stage, int], Blow | None] = lambda stage, worker: None
        self.frozen: Container[int] = ()
        self._random = Random(seed)
        self._held: list[_Held] = []
        self._servers: list[BaseServer] = []

    def stay_away(self, seconds: float) -> None:
        self.away_until = time.time() + seconds
        time.sleep(seconds)

    def wait_for_held_writes(self) -> None:
        wait_for(lambda: all(each.landed.is_set() for each in self._held), "the held writes", 180)

    def close(self) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def pass_on(
        self, writes: Sequence[Write], forward: Callable[[], T], hang_up: Callable[[], None]
    ) -> T:
        """Returns the server's answer, unless a fault keeps it from the client.

        One command may move several mails. Each is a write, and a fault strikes them together.
        """
        if time.time() < self.away_until:
            raise ConnectionError
        if not writes:
            return forward()
        names, worker = {write.name for write in writes}, writes[0].worker
        for held in self._held:
            if held.before_retry and any(write.name in names for write in held.writes):
                held.released.set()
                held.landed.wait()
        self.writes += writes
        blow = self.reach(writes[0].stage, worker)
        for write in writes:
            write.blow = blow
        if blow is Blow.DROP_BEFORE:
            raise ConnectionError
        if blow is Blow.HOLD:
            self._hold(writes, forward, hang_up)
            raise ConnectionError
        if blow is Blow.FREEZE_BEFORE:
            # To the server, this is a worker that froze between its last check and its write.
            wait_for(lambda: worker not in self.frozen, "the worker to wake", 180)
        answer = forward()
        _landed(writes)
        if blow is Blow.DROP_AFTER:
            raise ConnectionError
        if blow is Blow.DELAY:
            time.sleep(self._random.uniform(*DELAY_SECONDS))
        return answer

    def _hold(
        self, writes: Sequence[Write], forward: Callable[[], object], hang_up: Callable[[], None]
    ) -> None:
        """Hanging up makes the client give up now, as it would after its timeout."""
        self._held.append(held := _Held(writes, before_retry=self._random.random() < 0.5))
        try:
            with suppress(OSError):
                hang_up()
            held.released.wait(self._random.uniform(*HOLD_SECONDS))
            forward()
            _landed(writes)
        finally:
            held.landed.set()

    def _serve(self, server: ThreadingTCPServer | ThreadingHTTPServer) -> int:
        server.daemon_threads = True
        server.socket.listen(128)
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        return server.server_address[1]


class DavProxy(Proxy):
    """All share one address, by which the calendar is cached. The password tells who calls."""

    def __init__(self, seed: int, port: int, user: str, password: str) -> None:
        super().__init__(seed)
        self.upstream, self._user = port, user
        self.authorization = f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
        self._port = self._serve(ThreadingHTTPServer(("127.0.0.1", 0), partial(_DavLine, self)))

    def url(self, member: int) -> str:
        return f"http://{self._user}:member{member}@127.0.0.1:{self._port}/"


class _DavLine(BaseHTTPRequestHandler):
    def __init__(self, proxy: DavProxy, *arguments: Any) -> None:
        self._proxy = proxy
        with suppress(OSError):
            super().__init__(*arguments)

    def _relay(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            return  # its sender was killed
        writes = []
        if login := self.headers["Authorization"]:
            self.headers.replace_header("Authorization", self._proxy.authorization)
            if self.command in ("PUT", "DELETE"):
                member = int(b64decode(login.split()[1]).rpartition(b"member")[2])
                writes = [Write(Stage[self.command], _marker_in(self.path.encode() + body), member)]
        hang_up = partial(self.connection.shutdown, socket.SHUT_RDWR)
        answer, content = self._proxy.pass_on(writes, partial(self._forward, body), hang_up)
        if answer.status >= 500:  # Radicale can fail to list a calendar while an event is deleted
            self._proxy.away_until = max(self._proxy.away_until, time.time())
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = do_OPTIONS = do_PROPFIND = do_REPORT = _relay  # noqa: N815

    def _forward(self, body: bytes) -> tuple[http.client.HTTPResponse, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", self._proxy.upstream, 120)) as server:
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            return answer, answer.read()


class ImapProxy(Proxy):
    """Each member has its own port, which tells who calls."""

    def __init__(self, seed: int, port: int, login: str, subjects: Mapping[int, str]) -> None:
        super().__init__(seed)
        self.upstream, self._login = port, login
        self.subjects = subjects  # by UID in the inbox

    def url(self, member: int, *, offers_move: bool) -> str:
        line = partial(_ImapLine, self, member, offers_move)
        port = self._serve(ThreadingTCPServer(("127.0.0.1", 0), line))
        return f"imap://{self._login}@127.0.0.1:{port}"


class _ImapLine(StreamRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, proxy: ImapProxy, member: int, offers_move: bool, *arguments: Any) -> None:
        self._proxy, self._member, self._offers_move = proxy, member, offers_move
        self._opened: dict[bytes, float] = {}  # by folder
        with suppress(OSError):
            super().__init__(*arguments)

    def handle(self) -> None:
        hang_up = partial(self.connection.shutdown, socket.SHUT_RDWR)
        with (
            socket.create_connection(("127.0.0.1", self._proxy.upstream), 120) as line,
            line.makefile("rwb") as server,
        ):
            self.wfile.write(self._answer(server, b"*"))
            while True:
                command = self._command()
                forward = partial(self._forward, server, command)
                self.wfile.write(self._proxy.pass_on(self._writes_in(command), forward, hang_up))

    def _command(self) -> bytes:
        """Read whole, with its literals, so that it can be delivered once its sender has gone."""
        command, line = b"", _line(self.rfile)
        while literal := re.search(rb"\{(\d+)(\+?)\}\r\n$", line):
            if not literal[2]:
                self.wfile.write(b"+ Go on\r\n")
            command += b"%s{%s+}\r\n" % (line[: literal.start()], literal[1])
            command += self.rfile.read(int(literal[1]))
            line = _line(self.rfile)
        return command + line

    def _writes_in(self, command: bytes) -> list[Write]:
        match [word.strip(b'"') for word in command.partition(b"\r\n")[0].split()[1:]]:
            case [b"EXAMINE" | b"SELECT" | b"STATUS", folder, *_]:
                self._opened[folder] = time.time()
            case [b"APPEND", folder, *_]:
                looked = self._opened.get(folder, 0)
                return [Write(Stage.APPEND, _marker_in(command), self._member, looked)]
            case [b"UID", b"MOVE" | b"COPY" as verb, uids, folder]:
                stage, looked = Stage[verb.decode()], self._opened.get(folder, 0)
                subjects = (self._proxy.subjects.get(uid, "") for uid in _each_of(uids))
                return [Write(stage, subject, self._member, looked) for subject in subjects]
        return []

    def _forward(self, server: BufferedIOBase, command: bytes) -> bytes:
        server.write(command)
        server.flush()
        return self._answer(server, command.split()[0])

    def _answer(self, server: BufferedIOBase, tag: bytes) -> bytes:
        answer = b""
        while True:
            line = _line(server)
            if b"CAPABILITY" in line and not self._offers_move:
                line = line.replace(b" MOVE", b"")
            answer += line
            if literal := re.search(rb"\{(\d+)\}\r\n$", line):
                answer += server.read(int(literal[1]))
            elif line.startswith(tag + b" "):
                return answer


def _landed(writes: Sequence[Write]) -> None:
    for write in writes:
        write.landed = time.time()


def _each_of(uids: bytes) -> Iterator[int]:
    for part in uids.split(b","):
        first, _, last = part.partition(b":")
        yield from range(int(first), int(last or first) + 1)


def _line(stream: BufferedIOBase) -> bytes:
    if not (line := stream.readline()).endswith(b"\n"):
        raise ConnectionError
    return line


def _marker_in(content: bytes) -> str:
    found = re.search(MARKER, content.decode(errors="replace"))
    return found[0] if found else ""
