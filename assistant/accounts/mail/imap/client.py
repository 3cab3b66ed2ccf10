"""One connection and its plain commands. A refusal is raised, in the server's words.

It is built on imaplib, because IMAPClient lets nobody send a command that it has no call for.
"""

import imaplib
import re
import selectors
import socket
import ssl
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from imapclient import imap_utf7
from imapclient.response_parser import parse_response

from assistant.accounts.mail.imap.pipelining import GO_AHEAD, converse, read_reply

_NO_FOLDER = "Countersign-opens-no-folder"


class Client:
    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None, timeout: float) -> None:
        self.imap = (
            imaplib.IMAP4_SSL(host, port, ssl_context=tls, timeout=timeout)
            if tls
            else imaplib.IMAP4(host, port, timeout)
        )
        self._capabilities = set(self.imap.capabilities)
        # A mail is sent in two pieces, and the second would wait for the first to be confirmed.
        self.imap.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def offers(self, capability: str) -> bool:
        return capability in self._capabilities

    def starttls(self, context: ssl.SSLContext) -> None:
        self.imap.starttls(context)
        self._capabilities = set(self.imap.capabilities)

    def learn_capabilities(self) -> None:
        """After signing in there are more, which most servers name unasked."""
        said = self.imap.response("CAPABILITY")[1][-1] or checked(self.imap.capability())[-1]
        self._capabilities = set((said or b"").decode(errors="replace").upper().split())

    def ask(self, command: str) -> None:
        if not (reply := converse(self.imap, [command])).ok:
            raise self.imap.error(reply.words)

    def personal_prefix(self) -> str:
        if not self.offers("NAMESPACE"):
            return ""
        personal = parse_response(checked(self.imap.namespace()))[0]
        return str(imap_utf7.decode(personal[0][0])) if personal else ""

    def select(self, path: str, *, writable: bool = False) -> tuple[int, str, int]:
        """Gives its size, its UIDVALIDITY, and its next UID, which old servers leave at 0."""
        size = checked(self.imap.select(named(path), readonly=not writable))[-1]
        validity, next_uid = (self.imap.response(it)[1][-1] for it in ("UIDVALIDITY", "UIDNEXT"))
        return int(size or 0), str(validity and int(validity)), int(next_uid or 0)

    def unselect(self) -> None:
        """CLOSE would erase mail. Failing to open a folder also leaves one (RFC 3691, 1)."""
        converse(self.imap, ["UNSELECT" if self.offers("UNSELECT") else f"EXAMINE {_NO_FOLDER}"])

    def create(self, path: str) -> None:
        checked(self.imap.create(named(path)))

    def subscribe(self, path: str) -> None:
        checked(self.imap.subscribe(named(path)))

    def append(self, path: str, content: bytes, flags: Sequence[bytes], now: datetime) -> None:
        moment = imaplib.Time2Internaldate(now)
        checked(self.imap.append(named(path), _bracketed(flags), moment, content))

    def store(self, uids: str, flag: bytes, *, on: bool) -> None:
        change = "+FLAGS.SILENT" if on else "-FLAGS.SILENT"
        checked(self.imap.uid("STORE", uids, change, _bracketed([flag])))

    def expunge(self, uids: str) -> None:
        checked(self.imap.uid("EXPUNGE", uids))

    def idle(self) -> None:
        if (reply := converse(self.imap, ["IDLE"])).tag != GO_AHEAD:
            raise self.imap.error(reply.words)

    def end_idle(self) -> None:
        self.imap.send(b"DONE\r\n")
        read_reply(self.imap)

    def has_input(self) -> bool:
        """Whether the server has said something unasked, or has hung up."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.imap.socket(), selectors.EVENT_READ)
            return bool(selector.select(0))

    def has_spoken(self) -> bool:
        """During IDLE, since this was last asked. An OK only keeps the line open."""
        said = b""
        while self.has_input():
            # Past imaplib, in whose buffer a second line would wait unseen.
            if not (more := self.imap.socket().recv(2**16)):
                raise self.imap.abort("the server closed the connection")
            said += more
        return any(not line.upper().startswith(b"* OK") for line in said.splitlines())


def checked(answer: tuple[str, list[Any]]) -> list[Any]:
    """The lines of what an imaplib call gives, unless the server refused it."""
    outcome, lines = answer
    if outcome != "OK":
        raise imaplib.IMAP4.error(lines[-1].decode(errors="replace"))
    return lines


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def named(path: str) -> str:
    return quoted(imap_utf7.encode(path).decode())


def _bracketed(flags: Sequence[bytes]) -> str:
    return f"({b' '.join(flags).decode()})"
