"""An action of several steps, whose workers freeze, take over and hand in receipts late.

What is known of one step must say nothing of another. It would cast a false doubt there, or leave a
step to be taken twice.
"""

from collections import Counter
from contextlib import contextmanager, suppress
from unittest.mock import patch

import pytest

from assistant.accounts.connecting import Unreachable
from assistant.ledger.leases import LeaseLost
from assistant.service.decisions.settling import settle
from assistant.service.execution import outcomes
from assistant.service.execution.claim import lease_name
from assistant.service.execution.outcomes import MAX_ATTEMPTS
from tests.support.meetings import MINE, entry
from tests.support.rig import OWNER, Killed
from tests.support.smtp_server import DROP_AFTER_STORING, meanwhile


@pytest.fixture
def action(desk):
    """A write to the calendar, and two mails."""
    people = ["bob@example.com", "dee@example.com"]
    event_id = desk.add(entry(*MINE))
    return desk.propose("update_calendar_event", event_id=event_id, attendees=people)


def before_the_first_outcome_is_stored(monkeypatch, job):
    """`job` gets a function that stores it, which otherwise happens afterwards."""
    record = outcomes.record

    def frozen(*args):
        monkeypatch.setattr(outcomes, "record", record)
        job(lambda: record(*args))
        return record(*args)

    monkeypatch.setattr(outcomes, "record", frozen)


@contextmanager
def after_the_next_mail(rig, fault):
    transport = type(rig.service.accounts.transport)
    send = transport.send

    def send_and_fail(*args):
        send(*args)
        raise fault

    with patch.object(transport, "send", send_and_fail), suppress(Killed):
        yield


def take_over(rig, fault):
    rig.clock.pass_(seconds=11)
    with after_the_next_mail(rig, fault):
        rig.carry_out()


def decide(rig, action, word):
    settle(rig.service, action.id, word, rig.action(action).revision, OWNER)


def in_the_end(rig, action, smtp):
    """The status, and how often each mail arrived."""
    for _ in range(MAX_ATTEMPTS + 1):
        rig.clock.pass_(minutes=5)
        rig.work()
    copies = Counter(mail["Message-ID"] for mail in smtp.mails)
    return rig.action(action).status, list(copies.values())


def test_a_late_receipt_for_the_write_casts_no_doubt_on_the_mail(desk, action, smtp, monkeypatch):
    rig = desk.rig

    def freeze(_store):
        rig.clock.pass_(seconds=11)
        with rig.ledger.write() as tx:  # the lease passes on to another event
            tx.leases.release([tx.leases.acquire(lease_name(action))])

    before_the_first_outcome_is_stored(monkeypatch, freeze)
    rig.decide(action, "approve")
    assert in_the_end(rig, action, smtp) == ("done", [1, 1])
    assert "action.late_receipt" in [each.event for each in rig.history()]


def test_a_late_receipt_during_an_outage_casts_no_doubt(desk, action, smtp, monkeypatch):
    rig = desk.rig

    def freeze(store):
        def away(*_):
            with pytest.raises(LeaseLost):
                store()
            raise Unreachable("The line is down.")

        rig.clock.pass_(seconds=11)
        with patch.object(desk.calendar, "applied", away):
            rig.carry_out()

    before_the_first_outcome_is_stored(monkeypatch, freeze)
    rig.decide(action, "approve")
    assert in_the_end(rig, action, smtp) == ("done", [1, 1])


@pytest.mark.parametrize("fault", [Killed, RuntimeError])
def test_a_late_receipt_for_the_write_leaves_a_mail_in_doubt(
    desk, action, smtp, monkeypatch, fault
):
    before_the_first_outcome_is_stored(monkeypatch, lambda _store: take_over(desk.rig, fault))
    desk.rig.decide(action, "approve")
    assert in_the_end(desk.rig, action, smtp)[0] == "unknown"
    decide(desk.rig, action, "done")
    assert in_the_end(desk.rig, action, smtp) == ("done", [1, 1])


@pytest.mark.parametrize("fault", [Killed, RuntimeError])
def test_the_copy_of_a_late_mail_leaves_the_next_in_doubt(desk, action, smtp, fault):
    smtp.faults.append(meanwhile(lambda: take_over(desk.rig, fault)))
    desk.rig.decide(action, "approve")
    assert in_the_end(desk.rig, action, smtp) == ("unknown", [1, 1])


def test_a_late_receipt_leaves_in_doubt_an_earlier_mail_that_is_sent_again(desk, action, smtp):
    rig = desk.rig

    def freeze():
        rig.clock.pass_(seconds=11)
        rig.carry_out()
        decide(rig, action, "retry")
        take_over(rig, Killed)

    smtp.faults.extend([DROP_AFTER_STORING, meanwhile(freeze)])
    rig.decide(action, "approve")
    assert in_the_end(rig, action, smtp) == ("unknown", [2, 1])


def test_confirming_covers_a_mail_that_an_error_cut_off(desk, action, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    with after_the_next_mail(desk.rig, RuntimeError):
        desk.rig.decide(action, "approve")
    decide(desk.rig, action, "done")
    assert in_the_end(desk.rig, action, smtp) == ("done", [1, 1])


def test_confirming_does_not_cover_a_mail_that_the_server_put_off(desk, action, smtp):
    smtp.faults.extend([DROP_AFTER_STORING, *["451 Later"] * MAX_ATTEMPTS])
    desk.rig.decide(action, "approve")
    assert in_the_end(desk.rig, action, smtp) == ("unknown", [1])
    decide(desk.rig, action, "done")
    assert in_the_end(desk.rig, action, smtp) == ("done", [1, 1])
