"""The stream of events that keeps open pages current."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial

from flask import Response, current_app, request, session
from flask.blueprints import BlueprintSetupState

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.sealing import digest
from approvals_ui.site import client_gone, service, site
from assistant.errors import Unavailable
from assistant.service.reading.change_feed import POLL_SECONDS, ChangeFeed, Snapshot

# Each open stream takes one of the server's threads.
MAX_STREAMS = 16
# Keeps a proxy from closing a quiet stream, and shows when the reader behind it has gone.
KEEP_ALIVE_SECONDS = 10

blueprint = private_blueprint("live")


@dataclass(frozen=True)
class Reader:
    snapshot: Callable[[], Snapshot]
    wanted: Callable[[], bool]
    signed_in: Callable[[], bool]
    delegate: str  # empty for the owner

    def event(self, snapshot: Snapshot) -> str:
        progress = {request_id: asdict(each) for request_id, each in snapshot.progress.items()}
        state = {"version": snapshot.version, "waiting": snapshot.waiting, "progress": progress}
        return f"data: {json.dumps(state | {'delegate': self.delegate})}\n\n"

    def changes(self, sent: Snapshot) -> Iterator[str]:
        sent_at, sessions = time.monotonic(), None
        while self.wanted():
            snapshot = self.snapshot()
            # A grant can end while its session stays.
            if (self.delegate or snapshot.sessions != sessions) and not self.signed_in():
                return
            sessions = snapshot.sessions
            if snapshot != sent or time.monotonic() - sent_at >= KEEP_ALIVE_SECONDS:
                yield self.event(snapshot)
                sent, sent_at = snapshot, time.monotonic()
            time.sleep(POLL_SECONDS)


@dataclass(frozen=True)
class Streams:
    feed: ChangeFeed
    places: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_STREAMS))

    def events(self, reader: Reader) -> Iterator[str]:
        """Each event holds the whole state, so a reader that comes back has missed nothing."""
        with suppress(Unavailable):
            first = reader.snapshot()
            yield reader.event(first)
            # Without a place the stream ends here, and its reader comes back for the next state.
            if reader.wanted() and self.places.acquire(blocking=False):
                try:
                    yield from reader.changes(first)
                finally:
                    self.places.release()


@blueprint.record_once
def _install(state: BlueprintSetupState) -> None:
    ledger = state.app.extensions["countersign"].service.ledger
    state.app.extensions["streams"] = Streams(ChangeFeed(ledger))


@blueprint.get("/live")
def stream() -> Response:
    streams: Streams = current_app.extensions["streams"]
    once = "once" in request.args
    gone, access, held = client_gone(), site().access, session["id"]
    name = delegate.name if (delegate := service().delegate) else ""
    theirs = partial(streams.feed.for_delegate, service(), digest("version"))
    reader = Reader(
        theirs if name else streams.feed.snapshot,
        wanted=lambda: not (once or gone()),
        signed_in=lambda: bool(access.whose_session(held)),
        delegate=name,
    )
    headers = {"X-Accel-Buffering": "no", "Cache-Control": "no-store, no-transform"}
    return Response(streams.events(reader), mimetype="text/event-stream", headers=headers)
