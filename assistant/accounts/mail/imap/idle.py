"""Letting the server say when a folder changes (RFC 2177), and polling whenever it cannot."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from imapclient.exceptions import IMAPClientError

from assistant.accounts.connecting import AccountError
from assistant.accounts.mail.imap.client import Client
from assistant.accounts.mail.imap.connections import Connections
from assistant.accounts.mail.watching import POLL_SECONDS, Polling

log = logging.getLogger(__name__)

# Servers allow 29 minutes. But routers forget a quiet line much sooner, without a word, and some
# servers offer IDLE and never speak, so each renewal also counts as a change.
RENEW_SECONDS = 90
_LONGEST_PAUSE_SECONDS = 1800


class Idle:
    """It keeps a connection for each folder, since a server reports only on the one selected."""

    def __init__(
        self,
        connections: Connections,
        paths: Callable[[], Sequence[str]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._connections, self._paths, self._clock = connections, paths, clock
        self._polling = Polling(clock)
        self._open, self._clients = ExitStack(), dict[str, Client]()
        self._due = clock()  # to connect, or to renew
        self._pause: float = POLL_SECONDS

    def changed(self) -> bool:
        try:
            if self._connections.crowded:  # the work itself needs the connections more
                self.close()
            elif self._clock() >= self._due:
                self._renew()
                return True  # something may have come while nobody listened
            elif self._clients:
                return sum(map(Client.has_spoken, self._clients.values())) > 0
        except (AccountError, OSError, IMAPClientError) as error:
            log.info("mail.polling", extra={"cause": type(error).__name__})
            self.close()
            self._due = self._clock() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        return self._polling.changed()

    def close(self) -> None:
        self._clients = {}
        self._open.close()

    def _renew(self) -> None:
        paths = self._paths()
        if list(self._clients) == list(paths):
            for client in self._clients.values():
                client.end_idle()
                client.idle()
            self._pause = POLL_SECONDS  # the line has proved to last
        else:
            self.close()
            for path in paths:
                client = self._open.enter_context(self._connections.separate())
                if not client.offers("IDLE"):
                    self._pause = _LONGEST_PAUSE_SECONDS
                    raise AccountError("The server does not offer IDLE.", code="unsupported")
                client.select(path)
                client.idle()
                self._clients[path] = client
        self._due = self._clock() + RENEW_SECONDS
