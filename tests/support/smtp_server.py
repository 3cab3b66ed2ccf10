"""A real SMTP server that can be told to misbehave."""

import asyncio
import threading
from collections import deque
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.waiting import free_port

DROP_AFTER_STORING = object()


def meanwhile(job, reply=None):
    """A fault that keeps the client waiting while `job` runs. With a reply, the mail is refused."""

    async def fault():
        await asyncio.to_thread(job)

    fault.reply = reply
    return fault


class Hold:
    """A fault that keeps the client waiting until the test releases it."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    async def __call__(self):
        self.reached.set()
        while not self.released.is_set():
            await asyncio.sleep(0.01)


class SmtpServer:
    def __init__(self, **options):
        self.envelopes = []
        self.offered = []  # every mail that reached the final dot, taken or not
        self.refuse = {}  # address -> reply
        self.faults = deque()  # for the next mails: a reply, DROP_AFTER_STORING or a coroutine
        self.early_faults = deque()  # coroutines for the next recipients, before any of the mail
        self.hung_up = 0  # connections that have ended after a recipient was named
        self.greetings = 0
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=60, **options
        )
        self._controller.start()

    @property
    def mails(self):
        return [parse(envelope.content) for envelope in self.envelopes]

    @property
    def letters(self):
        """The mails that are not about an event's invitation."""
        return [
            mail for mail in self.mails if not any(part.get_param("method") for part in mail.walk())
        ]

    def close(self):
        self._controller.stop()

    def _count_hang_up(self, _task):
        self.hung_up += 1

    async def handle_EHLO(self, server, session, envelope, hostname, responses):  # noqa: N802
        self.greetings += 1
        session.host_name = hostname
        return responses

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        asyncio.current_task().add_done_callback(self._count_hang_up)
        if self.early_faults:
            await self.early_faults.popleft()()
        if address in self.refuse:
            return self.refuse[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.offered.append(parse(envelope.content))
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, str):
            return fault
        if reply := getattr(fault, "reply", None):
            await fault()
            return reply
        self.envelopes.append(envelope)
        if fault is DROP_AFTER_STORING:
            server.transport.close()
        elif fault:
            await fault()
        return "250 Queued"


def parse(content):
    return message_from_bytes(content.replace(b"\r\n", b"\n"), policy=policy.default)
