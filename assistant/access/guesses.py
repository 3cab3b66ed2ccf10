"""Slowing down whoever guesses at the token."""

import secrets
import threading
from datetime import datetime, timedelta

from assistant.errors import TooMany
from assistant.ledger.database import Clock

MAX_FAILURES = 20
WINDOW = timedelta(minutes=1)


class Guesses:
    """Kept in memory, so that a stranger can make the database write nothing."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._failures: dict[tuple[str, str], datetime] = {}  # by client and guess

    def judge(self, client: str, right: bool, guess: str | None = None) -> bool:
        """Pass `right` on, unless the client is over the limit: it must then learn nothing.

        A `guess` counts once however often it comes, so one script with an old token does not
        shut out the others at its address.
        """
        with self._lock:
            now = self._clock()
            self._failures = {key: at for key, at in self._failures.items() if now - at < WINDOW}
            recent = [at for (who, _), at in self._failures.items() if who == client]
            if len(recent) >= MAX_FAILURES:
                seconds = int((min(recent) + WINDOW - now).total_seconds()) + 1
                raise TooMany(
                    f"{MAX_FAILURES} sign-ins from this address have failed within a minute. Wait "
                    f"{seconds} seconds, or open a link from `countersign login`.",
                    seconds,
                )
            if not right:
                self._failures[client, guess or secrets.token_hex()] = now
        return right
