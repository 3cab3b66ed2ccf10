"""Calls that may be lost, such as the answer to a press. No decision waits for them."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from assistant.features.chat.messenger import Declined, Outage

MAX_WAITING = 20


class Errands:
    def __init__(self) -> None:
        # Strangers have a queue of their own, so that they cannot crowd out the owner.
        self._own: deque[Callable[[], object]] = deque(maxlen=MAX_WAITING)
        self._others: deque[Callable[[], object]] = deque(maxlen=MAX_WAITING)
        self._added = Event()

    def add(self, errand: Callable[[], object], *, for_stranger: bool = False) -> None:
        (self._others if for_stranger else self._own).append(errand)
        self._added.set()

    def run(self, wait_seconds: float) -> None:
        self._added.wait(wait_seconds)
        self._added.clear()
        while queue := self._own or self._others:
            with suppress(Outage, Declined):
                queue.popleft()()
