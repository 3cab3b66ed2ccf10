import json
from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from approvals_ui.pages import live
from assistant.service.reading import change_feed
from tests.support.databases import database  # noqa: F401
from tests.support.rig import MAIL


@pytest.fixture
def connect(owner):
    with ExitStack() as stack:

        def states(path="/live"):
            response = stack.enter_context(owner.client.get(path))
            return (json.loads(event.removeprefix(b"data:")) for event in response.response)

        yield states


def test_a_stranger_gets_no_stream(stranger):
    assert stranger.client.get("/live").status_code == 303


def test_a_new_card_is_announced_and_signing_out_ends_the_stream(rig, owner, connect):
    stream = connect()
    before = next(stream)
    rig.ask(MAIL)
    after = next(stream)
    assert (before["waiting"], after["waiting"]) == (0, 1)
    assert before["version"] != after["version"]
    owner.post("/sign-out")
    assert list(stream) == []


def test_a_reader_that_asks_once_holds_no_stream(connect):
    assert len(list(connect("/live?once"))) == 1


def test_a_closed_stream_gives_its_place_to_the_next(owner, monkeypatch):
    monkeypatch.setattr(live, "KEEP_ALIVE_SECONDS", 0)
    for _ in range(live.MAX_STREAMS + 1):
        with owner.client.get("/live") as response:
            events = iter(response.response)
            assert next(events)
            assert next(events, None)


def test_readers_share_one_poll(rig, connect, monkeypatch):
    monkeypatch.setattr(change_feed, "POLL_SECONDS", 3600)
    statements = []
    engine = rig.ledger.backend.engine
    sa.event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    for _ in range(20):
        next(connect())
    assert sum("FROM progress" in each for each in statements) == 1
