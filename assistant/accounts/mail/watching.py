"""Watching a folder: what has come into it, and how far it has been watched."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Protocol, Self

from assistant.accounts.mail.headings import Heading

# The mail server's clock may be behind ours.
SKEW_SECONDS = 3600
# This many of the latest mails are named at the start, in case the folder later loses its dates.
NAMED_AT_START = 1000
POLL_SECONDS = 5


class Watch(Protocol):
    """Listens to some folders. Only one thread may use it."""

    def changed(self) -> bool:
        """Whether they may have changed since the last call. At the first call they have.

        It does not wait for a change, and never fails: without a server it polls.
        """

    def close(self) -> None: ...


class Polling:
    """The watch on a mailbox that tells nobody of its changes."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._last = clock, float("-inf")

    def changed(self) -> bool:
        if due := abs(self._clock() - self._last) >= POLL_SECONDS:
            self._last = self._clock()
        return due

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Incoming:
    id: str
    heading: Heading | None
    unreadable: str = ""  # without a heading, the cause. Its id then serves only to know it again


@dataclass(frozen=True)
class Cursor:
    """As text, only the mailbox that wrote it can read it."""

    account: str
    floor: float  # mail that reached the account before this is old, whenever it is moved here
    version: str = ""  # of the folder, when it was last looked at
    position: int = 0

    @classmethod
    def start(cls, account: str) -> Self:
        return cls(account, time.time() - SKEW_SECONDS)

    @classmethod
    def read(cls, text: str | None, account: str) -> Self | None:
        """None for another account's."""
        cursor = cls(**json.loads(text)) if text else None
        return cursor if cursor and cursor.account == account else None

    def __str__(self) -> str:
        return json.dumps(asdict(self))
