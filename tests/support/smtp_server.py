"""A real SMTP server that can be told to misbehave."""

from collections import deque
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.waiting import free_port

DROP_AFTER_STORING = object()


class SmtpServer:
    def __init__(self, **options):
        self.envelopes = []
        self.offered = []  # every mail that reached the final dot, taken or not
        self.refuse = {}  # address -> reply
        self.faults = deque()  # for the next mails: a reply, DROP_AFTER_STORING or a coroutine
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=60, **options
        )
        self._controller.start()

    @property
    def mails(self):
        return [parse(envelope.content) for envelope in self.envelopes]

    def close(self):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refuse:
            return self.refuse[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.offered.append(parse(envelope.content))
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, str):
            return fault
        self.envelopes.append(envelope)
        if fault is DROP_AFTER_STORING:
            server.transport.close()
        elif fault:
            await fault()
        return "250 Queued"


def parse(content):
    return message_from_bytes(content.replace(b"\r\n", b"\n"), policy=policy.default)
