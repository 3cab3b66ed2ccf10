from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import Mock

import pytest

from assistant.ledger import progress
from assistant.ledger.progress import Progress
from assistant.service.requests import progress as reports
from assistant.service.requests.submit import submit
from tests.support.databases import database  # noqa: F401
from tests.support.model_server import Stream
from tests.support.rig import OWNER
from tests.support.scripts import TO_EMAIL, mail
from tests.support.waiting import wait_for


@pytest.fixture
def go_on():
    with ThreadPoolExecutor() as pool:
        event = Event()
        event.pool = pool
        yield event
        event.set()


def shown(rig):
    with rig.ledger.read() as tx:
        return progress.by_request(tx)


def test_the_specialist_at_work_is_named_until_the_turn_pauses(scripted, model, go_on):
    model.script(supervisor=[TO_EMAIL], email=[lambda: go_on.wait() and mail()])
    request = submit(scripted.service, "Remind bob@example.com", OWNER)
    worker = go_on.pool.submit(scripted.work)
    wait_for(lambda: shown(scripted) == {request.id: Progress(("email",))})
    go_on.set()
    worker.result()
    assert (scripted.request(request).status, scripted.rows("progress")) == ("waiting", 0)


def test_many_pieces_make_few_writes_and_none_outlasts_the_turn(
    scripted, model, go_on, monkeypatch
):
    put = Mock(wraps=reports.progress.put)
    monkeypatch.setattr(reports.progress, "put", put)
    model.script(supervisor=[Stream(*["la "] * 1000, go_on.wait)])
    request = submit(scripted.service, "Sing", OWNER)
    worker = go_on.pool.submit(scripted.work)
    wait_for(lambda: shown(scripted) == {request.id: Progress(text="la " * 1000)})
    go_on.set()
    worker.result()
    assert 0 < put.call_count < 100
    assert scripted.rows("progress") == 0


def test_a_replaced_worker_shows_nothing_and_its_successor_tidies_up(
    scripted, model, clock, go_on, monkeypatch
):
    monkeypatch.setattr(reports, "WRITE_EVERY_SECONDS", 0.01)
    model.script(supervisor=[Stream("Old", go_on.wait, " words"), "New words"])
    request = submit(scripted.service, "Hello", OWNER)
    worker = go_on.pool.submit(scripted.work)
    wait_for(lambda: shown(scripted) == {request.id: Progress(text="Old")})
    clock.pass_(minutes=1)
    assert shown(scripted) == {}

    scripted.work()
    go_on.set()
    worker.result()
    assert (scripted.request(request).answer, scripted.rows("progress")) == ("New words", 0)
