"""Telling the pages how a turn is going. They may be served by another machine."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from assistant.errors import Unavailable
from assistant.ledger import progress
from assistant.ledger.leases import LeaseLost
from assistant.ledger.progress import Progress
from assistant.service.requests.turn import Turn

WRITE_EVERY_SECONDS = 0.25
MAX_TEXT = 20_000


class Report:
    """The agents change it as often as they like, and never wait for the database."""

    def __init__(self) -> None:
        self._agents: list[str] = []
        self._text = ""

    @contextmanager
    def working(self, agent: str) -> Iterator[None]:
        self._agents.append(agent)
        try:
            yield
        finally:
            self._agents.remove(agent)

    def say(self, text: str) -> None:
        self._text = text[:MAX_TEXT]

    def now(self) -> Progress:
        return Progress(tuple(sorted(set(self._agents))), self._text)


@contextmanager
def reporting(turn: Turn) -> Iterator[Report]:
    """Keep the report in the ledger for the length of the block. A quick turn writes nothing."""
    report, over = Report(), threading.Event()
    writer = threading.Thread(
        target=_write, args=(turn, report, over), name="progress", daemon=True
    )
    writer.start()
    try:
        yield report
    finally:
        over.set()
        writer.join()


def _write(turn: Turn, report: Report, over: threading.Event) -> None:
    ledger, written = turn.service.ledger, None
    # The turn meets the same trouble at its own next write, and deals with it there.
    with suppress(LeaseLost, Unavailable):
        while not over.wait(WRITE_EVERY_SECONDS):
            if (now := report.now()) != written:
                with suppress(Unavailable), ledger.write(turn.lease, durable=False) as tx:
                    progress.put(tx, turn.request.id, turn.lease, now)
                    written = now
        if written or turn.lease.inherited:
            with ledger.write(turn.lease, durable=False) as tx:
                progress.clear(tx, turn.request.id)
