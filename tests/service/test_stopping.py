"""What a person has stopped stays stopped, whatever is learnt later of the part that was begun."""

import pytest

from assistant.service.decisions import edits, setbacks, settling
from assistant.service.requests import cancelling, submit
from tests.support import plans
from tests.support.faults import World
from tests.support.rig import OWNER, refused


@pytest.fixture
def world(rig):
    return World(rig)


@pytest.fixture
def event(rig):
    [action] = plans.plan(rig, plans.EVENT)
    return rig.record(action, "approve")


def stop(rig, action):
    return setbacks.stop(rig.service, action.id, rig.action(action).revision, OWNER)


def cancel(rig, action):
    submit.cancel(rig.service, action.request_id, OWNER)


def settle(rig, action, outcome):
    return settling.settle(rig.service, action.id, outcome, rig.action(action).revision, OWNER)


def check_only_the_write_was_done(rig, world, event):
    event = world.work(event)
    assert (event.status, world.done_by(event)) == ("partial", {"calendar": 1})
    assert event.receipt.summary.endswith("The rest was not done. It was stopped.")
    rest = setbacks.propose_again(rig.service, event.id, event.revision, {}, OWNER)
    assert rest.effect.args["to"] == ["bob@example.com"]


@pytest.mark.parametrize("end", [stop, cancel])
def test_a_late_receipt_sends_no_invitation_that_was_stopped(rig, world, event, end):
    world.work(event, "freeze written")
    end(rig, event)
    assert world.work(event, away={"applied"}).status == "unknown"
    world.wake()
    check_only_the_write_was_done(rig, world, event)


def test_nor_one_whose_request_was_cancelled_while_the_write_was_unknown(rig, world, event):
    world.work(event, "freeze written")
    while rig.action(event).status != "unknown":
        world.work(event, away={"applied"})
    cancel(rig, event)
    world.wake()
    check_only_the_write_was_done(rig, world, event)


def test_saying_that_the_write_happened_sends_no_invitation_that_was_stopped(rig, world, event):
    world.work(event, "unanswered")
    assert stop(rig, event).status == "unknown"
    settle(rig, event, "done")
    check_only_the_write_was_done(rig, world, event)


def test_trying_again_takes_back_the_stop(rig, world, event):
    world.work(event, "unanswered")
    stop(rig, event)
    settle(rig, event, "retry")
    world.work(event)
    rig.do_chores()
    assert (rig.action(event).status, len(world.receipts)) == ("done", 1)


def test_an_invitation_that_may_have_gone_is_not_said_to_be_unsent(rig, world, event):
    assert world.work(event, "none", "unanswered").status == "unknown"
    settle(rig, event, "retry")
    stopped = stop(rig, event)
    assert (stopped.status, cancelling.not_mailed(stopped)) == ("partial", [])
    assert setbacks.propose_again(rig.service, event.id, stopped.revision, {}, OWNER).doubt


def test_no_card_is_made_of_what_a_late_receipt_has_just_overtaken(rig, world, monkeypatch):
    [mail] = plans.plan(rig, plans.MAIL)
    world.work(rig.record(mail, "approve"), "freeze written")
    world.work(mail)
    settle(rig, mail, "retry")
    rig.record(stop(rig, mail), "edit", args={"subject": "Again"})
    failed, apply = world.work(mail, "refused"), edits.apply

    def apply_as_the_receipt_comes(*arguments):
        world.wake()
        return apply(*arguments)

    with monkeypatch.context() as patch, refused("stale_revision"):
        patch.setattr(edits, "apply", apply_as_the_receipt_comes)
        setbacks.propose_again(rig.service, mail.id, failed.revision, {}, OWNER)
    again = setbacks.propose_again(rig.service, mail.id, failed.revision, {}, OWNER)
    assert "turned out to have worked" in again.doubt.message
