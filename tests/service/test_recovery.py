"""Workers that die or freeze at the worst moments. The test's clock makes their leases lapse."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest.mock import Mock, patch

import pytest

from assistant.errors import Unavailable
from assistant.ledger.actions import Actions
from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.decisions.settling import settle
from assistant.service.execution.claim import carry_out
from assistant.service.execution.outcomes import MAX_ATTEMPTS
from assistant.service.requests import advance
from assistant.service.requests.submit import retry, submit
from assistant.service.requests.turn import Turn
from tests.support.rig import EVENT, MAIL, OWNER, Killed, codes
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import meanwhile


@pytest.fixture
def dying(open_rig, smtp, monkeypatch):
    """A worker that lets go of no lease."""
    worker = open_rig(smtp_url=smtp.url)

    @contextmanager
    def hold(name):
        with worker.ledger.write() as tx:
            lease = tx.leases.acquire(name)
        with suppress(Killed):
            yield lease

    monkeypatch.setattr(worker.ledger, "hold", hold)
    return worker


class Deadly:
    def run(self, turn):
        raise Killed


def crash(worker, request, times):
    for _ in range(times):
        advance.advance(worker.service, Deadly(), request.thread_id)
        worker.clock.pass_(seconds=11)


def abandon(rig, action, started=None):
    """Leave the action as a worker would that died, having started that step."""
    with rig.ledger.write() as tx:
        running = tx.actions.move(tx.actions.get(action.id), ActionStatus.RUNNING, ASSISTANT)
        if started:
            entry = Outcome(StepState.STARTED, repeatable=started == "calendar")
            tx.actions.set_journal(running, Journal({started: entry}))


def test_a_request_goes_on_after_a_few_crashes(rig, dying):
    request = submit(rig.service, MAIL, OWNER)
    crash(dying, request, advance.MAX_CRASHES - 1)
    rig.work()
    assert (rig.request(request).status, rig.request(request).starts) == ("waiting", 0)


def test_a_request_that_keeps_crashing_fails_with_a_reason_and_can_be_retried(rig, dying):
    request = submit(rig.service, MAIL, OWNER)
    crash(dying, request, advance.MAX_CRASHES)
    rig.work()
    assert "The worker died 4 times in a row" in rig.request(request).error
    retry(rig.service, request.id, OWNER)
    rig.work()
    assert rig.request(request).status == "waiting"


def test_crashes_do_not_add_up_while_the_request_gets_further(rig, dying, monkeypatch):
    request = submit(rig.service, MAIL, OWNER)
    crash(dying, request, advance.MAX_CRASHES - 1)
    with monkeypatch.context() as patching:
        patching.setattr(Turn, "propose", Mock(side_effect=Killed))  # after the model has answered
        advance.advance(dying.service, dying.runner, request.thread_id)
    dying.clock.pass_(seconds=11)
    rig.work()
    assert rig.request(request).status == "waiting"


def test_a_request_fails_if_it_keeps_crashing_at_the_same_later_step(rig, dying, monkeypatch):
    request = submit(rig.service, MAIL, OWNER)
    monkeypatch.setattr(Turn, "propose", Mock(side_effect=Killed))
    for _ in range(advance.MAX_CRASHES + 1):
        advance.advance(dying.service, dying.runner, request.thread_id)
        dying.clock.pass_(seconds=11)
    assert "The worker died 4 times in a row" in rig.request(request).error


def test_clean_stops_are_not_counted_as_crashes(rig):
    request = submit(rig.service, MAIL, OWNER)
    for _ in range(advance.MAX_CRASHES + 1):
        with pytest.raises(Killed):
            advance.advance(rig.service, Deadly(), request.thread_id)
    rig.work()
    assert rig.request(request).status == "waiting"


def test_a_suspect_holds_up_only_other_suspects_and_adds_no_crash_to_theirs(rig, dying):
    guilty, bystander = (submit(rig.service, MAIL, OWNER) for _ in range(2))
    for request in (guilty, bystander):
        crash(dying, request, advance.SUSPECT_AFTER_CRASHES)
    running, finish = threading.Event(), threading.Event()

    class Slow:
        def run(self, turn):
            running.set()
            finish.wait(60)

    with ThreadPoolExecutor() as pool:
        pool.submit(advance.advance, rig.service, Slow(), guilty.thread_id)
        assert running.wait(60)
        pool.submit(advance.advance, rig.service, rig.runner, bystander.thread_id)
        fresh = submit(rig.service, MAIL, OWNER)
        advance.advance(rig.service, rig.runner, fresh.thread_id)
        waited = rig.request(bystander)
        finish.set()
    assert (rig.request(fresh).status, waited.status, waited.starts) == ("waiting", "running", 2)
    assert rig.request(bystander).status == "waiting"


def test_a_send_cut_off_before_its_start_is_made_again(rig, smtp, clock):
    action = rig.record(rig.proposal(MAIL), "approve")
    abandon(rig, action)
    rig.work()
    clock.pass_(seconds=2)
    rig.work()
    assert (rig.action(action).status, len(smtp.mails)) == ("done", 1)


def test_a_send_cut_off_after_its_start_is_unknown(rig, smtp, clock):
    action = rig.record(rig.proposal(MAIL), "approve")
    abandon(rig, action, "mail")
    rig.work()
    clock.pass_(days=1)
    rig.work()
    assert (rig.action(action).status, smtp.mails) == ("unknown", [])


def test_an_action_that_keeps_crashing_its_worker_fails(rig, clock):
    action = rig.record(rig.proposal(MAIL), "approve")
    for _ in range(MAX_ATTEMPTS):
        abandon(rig, action)
        carry_out(rig.service, action)
    assert (rig.action(action).status, rig.action(action).attempts) == ("failed", MAX_ATTEMPTS)


def test_an_event_cut_off_after_its_start_is_written_before_the_next_is_checked(rig):
    first, second = (rig.record(each, "approve") for each in [rig.proposal(EVENT) for _ in "12"])
    abandon(rig, first, "calendar")
    carry_out(rig.service, second)
    rig.work()
    assert (rig.action(first).status, codes(rig.action(second))) == ("done", ["clash"])
    assert len(rig.events()) == 1


def test_a_worker_that_froze_before_its_start_sends_nothing(rig, smtp, clock):
    def another_worker_sends_it():
        for _ in range(2):
            clock.pass_(seconds=11)
            rig.carry_out()

    smtp.early_faults.append(meanwhile(another_worker_sends_it))
    assert rig.decide(rig.proposal(MAIL), "approve").status == "done"
    assert len(smtp.offered) == 1


def test_a_worker_that_froze_just_after_its_start_sends_nothing(rig, smtp, clock, monkeypatch):
    action = rig.record(rig.proposal(MAIL), "approve")
    write = rig.ledger.write

    @contextmanager
    def freeze_after_its_start(*args, **options):
        with write(*args, **options) as tx:
            yield tx
        if rig.action(action).journal.started:
            monkeypatch.setattr(rig.ledger, "write", write)
            clock.pass_(seconds=11)
            rig.carry_out()

    monkeypatch.setattr(rig.ledger, "write", freeze_after_its_start)
    rig.work()
    assert (rig.action(action).status, smtp.offered) == ("unknown", [])


@pytest.mark.parametrize(
    ("settlement", "status"), [(None, "done"), ("abandoned", "abandoned"), ("retry", "done")]
)
def test_a_worker_that_froze_during_the_reply_still_hands_in_its_receipt(
    open_rig, smtp, clock, settlement, status
):
    rig = open_rig(smtp_url=smtp.url, undo_seconds=5)
    action = rig.record(rig.proposal(MAIL), "approve")
    clock.pass_(seconds=5)

    def another_worker_finds_it_unknown():
        clock.pass_(seconds=11)
        rig.carry_out()
        if settlement:
            settle(rig.service, action.id, settlement, rig.action(action).revision, OWNER)

    smtp.faults.append(meanwhile(another_worker_finds_it_unknown))
    rig.work()
    clock.pass_(minutes=1)
    rig.work()
    assert (rig.action(action).status, len(smtp.mails)) == (status, 1)
    events = [entry.event for entry in rig.history()]
    assert events.index("action.unknown") < events.index("action.late_receipt")
    assert len(rig.sent()) == 1


def test_a_receipt_waits_for_a_database_that_is_away(rig, smtp, monkeypatch):
    store, outages = Actions.set_journal, [1, 2]

    def away_at_first(*arguments, **options):
        if smtp.mails and outages and outages.pop():
            raise Unavailable("The database is restarting.")
        return store(*arguments, **options)

    monkeypatch.setattr(Actions, "set_journal", away_at_first)
    assert rig.decide(rig.proposal(MAIL), "approve").status == "done"
    assert (outages, len(smtp.mails)) == ([], 1)


def test_a_proposal_is_saved_with_the_state_that_made_it(scripted, model, open_rig, smtp):
    def killed_after(*args, **keys):
        propose(*args, **keys)
        raise Killed

    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    model.script(supervisor=[TO_EMAIL], email=[mail()])  # neither may be asked again
    request, propose = submit(scripted.service, "Remind Bob", OWNER), Turn.propose
    with patch.object(Turn, "propose", killed_after), pytest.raises(Killed):
        scripted.work()
    rig = open_rig(**settings)
    rig.work()
    assert (rig.request(request).status, rig.rows("calls")) == ("waiting", 1)
