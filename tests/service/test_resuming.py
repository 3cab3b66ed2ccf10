"""When the agents hear of an action whose sibling is still to come."""

import pytest

from assistant.ledger.action_moves import SIBLING_WAIT
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.execution.claim import carry_out
from assistant.service.execution.outcomes import try_later
from tests.support.rig import MAIN_JOB, by_tool


def is_due(rig, action):
    with rig.ledger.read() as tx:
        return action.thread_id in tx.threads.due(10)


@pytest.fixture
def letter(rig):
    """Approved and due, just after its event was written."""
    event, letter = (rig.record(each, "approve") for each in by_tool(rig.ask(MAIN_JOB)))
    carry_out(rig.service, event)
    rig.do_chores()
    assert not is_due(rig, letter)
    return letter


def test_the_agents_are_resumed_when_the_last_action_ends(rig, letter):
    carry_out(rig.service, letter)
    rig.do_chores()
    assert is_due(rig, letter)


def test_the_agents_do_not_wait_for_a_retry(rig, letter):
    with rig.service.write() as tx:
        running = tx.actions.move(tx.actions.get(letter.id), ActionStatus.RUNNING, ASSISTANT)
        try_later(tx, running, "The server is busy.")
    assert is_due(rig, letter)
    assert tx.work.threads == {letter.thread_id}


def test_the_agents_do_not_wait_long_for_a_slow_sibling(rig, letter, clock):
    clock.now += SIBLING_WAIT
    assert is_due(rig, letter)


def test_the_agents_do_not_wait_for_an_undo_delay(open_rig, smtp, clock):
    rig = open_rig(smtp_url=smtp.url, undo_seconds=5)
    event, letter = by_tool(rig.ask(MAIN_JOB))
    rig.record(event, "approve")
    clock.pass_(seconds=5)
    rig.record(letter, "approve")
    carry_out(rig.service, event)
    rig.do_chores()
    assert is_due(rig, letter)
