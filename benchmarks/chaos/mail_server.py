"""The SMTP server that keeps the count. Each worker has its own port, which tells who sent."""

import time
from collections.abc import Callable
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, Envelope, Session

from benchmarks.chaos.evidence import Effect, Exchange, marker_of
from benchmarks.chaos.plan import Blow, Stage
from benchmarks.chaos.reading import received
from tests.support.waiting import free_port, wait_for

_PUT_OFF = "451 Try again later"


class MailServer:
    def __init__(self, workers: int) -> None:
        self.effects: list[Effect] = []
        self.exchanges: list[Exchange] = []
        # Told of each stage that a worker reaches. It answers with the fault that strikes there.
        self.reach: Callable[[Stage, int], Blow | None] = lambda stage, worker: None
        self._ports = [_Port(self, worker) for worker in range(workers)]
        self.urls = [f"smtp://127.0.0.1:{port.port}" for port in self._ports]

    def start(self) -> None:
        for port in self._ports:
            port.start()

    def close(self) -> None:
        for port in self._ports:
            port.stop()

    def arrived(self, marker: str) -> list[Effect]:
        """What the recipient has, once nothing more is on its way."""
        lines = [exchange for exchange in self.exchanges if exchange.marker == marker]
        wait_for(lambda: all(line.ended < time.time() for line in lines), "the line to close")
        return [effect for effect in self.effects if marker_of(effect.content) == marker]


class _Port(Controller):
    def __init__(self, server: MailServer, worker: int) -> None:
        super().__init__(_Handler(), hostname="127.0.0.1", port=free_port(), ready_timeout=60)
        self._line = (server, worker)

    def factory(self) -> SMTP:
        return _Line(*self._line, self.handler)


class _Line(SMTP):
    def __init__(self, server: MailServer, worker: int, handler: "_Handler") -> None:
        super().__init__(handler, hostname="localhost")
        self.server, self.worker = server, worker
        self._exchange: Exchange | None = None

    def reach(self, stage: Stage) -> Blow | None:
        blow = self.server.reach(stage, self.worker)
        if blow is Blow.DROP and self.transport:
            if self._exchange:
                self._exchange.dropped = True
            self.transport.close()
        return blow

    async def push(self, status: Any) -> None:
        """No hook runs between DATA and the dot, so the go-ahead serves as one."""
        if status.startswith("354") and self.envelope:
            marker = self.envelope.rcpt_tos[0].partition("@")[0]
            self._exchange = Exchange(marker, self.worker, time.time())
            self.server.exchanges.append(self._exchange)
            await super().push(status)
            self.reach(Stage.DATA)
        else:
            await super().push(status)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._exchange:
            self._exchange.ended = time.time()


class _Handler:
    async def handle_RCPT(  # noqa: N802
        self, line: _Line, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        if line.reach(Stage.RCPT) is Blow.PUT_OFF:
            return _PUT_OFF
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, line: _Line, session: Session, envelope: Envelope) -> str:  # noqa: N802
        if line.reach(Stage.DOT) is Blow.PUT_OFF:
            return _PUT_OFF
        line.server.effects.append(received(envelope.content, envelope.rcpt_tos, time.time()))
        return "250 Queued"
