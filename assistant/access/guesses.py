"""The limit on wrong tokens. It is kept in memory, so a stranger makes the database write nothing.

Behind a reverse proxy everyone has one address, so the limit must not refuse the right token.
"""

import secrets
import threading
from datetime import datetime, timedelta
from time import monotonic, sleep

from assistant.errors import TooMany
from assistant.ledger.database import Clock

MAX_FAILURES = 20
WINDOW = timedelta(minutes=1)
PAUSE_SECONDS = WINDOW.total_seconds() / MAX_FAILURES
MAX_WAITING = 8  # each takes one of the web server's threads


class Guesses:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        self._failures: dict[tuple[str, str], datetime] = {}  # by client and guess
        self._places = threading.Semaphore(MAX_WAITING)
        self._turn = threading.Lock()
        self._next_turn, self._last_wrong = 0.0, ""

    def count(self, client: str, guess: str | None = None) -> None:
        """A `guess` counts once however often it comes, as from a script with an old token."""
        with self._lock:
            if seconds := self._over_for(client):
                wrong = (
                    "That is not the token, and too many wrong ones have come from this address."
                )
                raise _too_many(f"{wrong} The right one still works.", seconds)
            self._failures[client, guess or secrets.token_hex()] = self._clock()

    def wait_turn(self, client: str, guess: str, *, right: bool) -> None:
        """Over the limit, each wrong guess delays the next answer.

        A right one waits too, or a guesser could take any answer that is late for a no.
        """
        seconds = self._over_for(client)
        if not seconds or guess == self._last_wrong:
            return
        if not self._places.acquire(blocking=False):
            raise _too_many(
                "Too many tokens are being tried at once, so this one was not looked at. Try "
                "again, or open a link from `countersign login`.",
                seconds,
            )
        try:
            with self._turn:
                sleep(max(0, self._next_turn - monotonic()))
                if not right:
                    self._next_turn, self._last_wrong = monotonic() + PAUSE_SECONDS, guess
        finally:
            self._places.release()

    def _over_for(self, client: str) -> int:
        """For how many more seconds the client is over the limit."""
        with self._lock:
            now = self._clock()
            self._failures = {key: at for key, at in self._failures.items() if now - at < WINDOW}
            recent = [at for (who, _), at in self._failures.items() if who == client]
        if len(recent) < MAX_FAILURES:
            return 0
        return int((min(recent) + WINDOW - now).total_seconds()) + 1


def _too_many(message: str, seconds: int) -> TooMany:
    return TooMany(message, seconds, code="too_many_failures")
