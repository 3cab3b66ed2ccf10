"""Writes that land late, workers that freeze, and copies that cannot be filed just now."""

import threading
from datetime import timedelta
from itertools import count
from unittest.mock import patch

import pytest

from assistant.accounts.connecting import Unreachable
from assistant.actions.mail.clearing import selection
from assistant.ledger.journal import REST
from assistant.service.decisions import review
from assistant.service.decisions.decide import undo
from assistant.service.decisions.setbacks import propose_again
from assistant.service.decisions.settling import settle
from assistant.service.execution import chores
from assistant.service.reading import queries
from assistant.service.requests.outcome import outcome
from assistant.service.requests.submit import cancel
from tests.support import plans
from tests.support.faults import REVIEW, World
from tests.support.inbox import deliver, received
from tests.support.meetings import MINE, entry, ics
from tests.support.rig import OWNER, codes, refused
from tests.support.waiting import wait_for
from worker.executor import Executor

EVENT = plans.EVENT | {"attendees": []}


@pytest.fixture
def world(rig):
    return World(rig)


def approved(rig, call):
    [action] = plans.plan(rig, call)
    return rig.record(action, "approve")


def put(rig, *lines, start="20270112T1400", end="20270112T1500"):
    """As another program would, at the time of EVENT."""
    (rig.home / "calendar").mkdir(exist_ok=True)
    (rig.home / "calendar/other.ics").write_bytes(ics(entry(*lines, start=start, end=end)))


def send_again(rig, action):
    return settle(rig.service, action.id, "retry", rig.action(action).revision, OWNER)


def filing(rig, mails, batch=1):
    ids = [deliver(rig, received()) for _ in range(mails)]
    with patch.object(selection, "BATCH", batch):
        return approved(rig, {"tool": "file_email", "message_ids": ids, "folder": "trash"})


def mailbox_of(rig):
    return type(rig.service.accounts.mailbox)


def test_an_event_that_lands_after_it_was_looked_for_is_found_later(rig, world):
    action = approved(rig, EVENT)
    world.work(action, "lands late")
    assert not world.work(action, away=REVIEW).can_be_undone
    world.land()
    assert (world.work(action).status, len(rig.events())) == ("done", 1)


def test_an_event_that_lands_during_its_review_is_no_clash_with_itself(rig, world):
    action, calendar = approved(rig, EVENT), rig.service.accounts.calendar
    world.work(action, "lands late")
    between = calendar.between

    def land_first(*args, **options):
        if world.in_flight:
            world.land()
        return between(*args, **options)

    with patch.object(calendar, "between", land_first):
        assert world.work(action).status == "done"
    assert len(rig.events()) == 1


def test_a_card_whose_write_may_yet_land_says_so_and_cannot_be_edited(rig, world):
    action = approved(rig, EVENT)
    world.work(action, "lands late")
    put(rig)
    action = world.work(action)
    assert (action.status, codes(action)) == ("pending", ["maybe_done", "clash"])
    with refused("begun"):
        rig.record(action, "edit", args={"start_time": "2027-01-12 11:00"})
    world.land()
    assert (rig.decide(action, "approve").status, len(rig.events())) == ("done", 2)


def test_a_refused_repeat_says_nothing_of_the_first_write(rig, world):
    action = approved(rig, EVENT)
    world.work(action, "lands late")
    assert world.work(action, "refused").status == "unknown"


def test_no_other_event_is_booked_while_a_write_may_yet_land(rig, world):
    first, second = approved(rig, EVENT), approved(rig, EVENT)
    world.work(first, "lands late", after_seconds=0)
    assert not rig.carry_out()
    assert world.work(second, after_seconds=0).status == "approved"
    world.land()
    rig.clock.pass_(seconds=2)
    rig.work()
    assert (rig.action(first).status, codes(rig.action(second))) == ("done", ["clash"])


def test_a_rejected_card_warned_of_a_frozen_write_and_then_tells_of_it(rig, world):
    action = approved(rig, EVENT)
    world.work(action, "freeze started")
    put(rig)
    action = rig.decide(world.work(action), "reject")
    assert (action.status, "may have worked" in action.doubt.message) == ("rejected", True)
    world.wake()
    assert "Added “Review”" in queries.summary(rig.service, rig.action(action))
    assert outcome(rig.request_of(action)) == "Done: 1 event."


@pytest.mark.parametrize("fault", ["error started", "crash started", "lost"])
def test_a_mail_that_never_left_is_sent_when_the_person_says_so(rig, world, fault):
    action = approved(rig, plans.MAIL)
    world.work(action, fault)
    assert (world.work(action).status, world.done_by(action)) == ("unknown", {})
    send_again(rig, action)
    world.work(action)
    rig.do_chores()
    assert (rig.action(action).status, [*world.done_by(action).values()]) == ("done", [1])


def test_a_receipt_that_comes_just_before_the_second_start_stops_it(rig, world):
    action = approved(rig, plans.MAIL)
    world.work(action, "freeze written")
    world.work(action)
    send_again(rig, action)
    world.work(action, "freeze early")
    world.wake()
    world.wake()
    rig.do_chores()
    assert (rig.action(action).status, [*world.done_by(action).values()]) == ("done", [1])


@pytest.mark.parametrize(("mails", "batch"), [(1, 1), (3, 1), (3, 2)])
def test_a_filing_that_was_killed_after_its_first_move_has_a_true_receipt(rig, world, mails, batch):
    action = filing(rig, mails, batch)
    world.work(action, "crash written")
    action = world.work(action)
    assert action.receipt.summary.startswith("Moved to Trash")
    assert (action.status, [*world.done_by(action).values()]) == ("done", [1] * mails)


def test_a_late_receipt_during_the_second_invitation_brings_its_copy(rig, world):
    action = two_invitations(rig)
    world.work(action, "none", "freeze written")
    world.work(action, "freeze started")
    world.wake()
    world.wake()
    rig.work()
    assert (rig.action(action).status, len(rig.sent())) == ("done", 2)


def test_filing_gets_through_over_a_line_that_keeps_dropping(rig, world):
    action = filing(rig, 50)
    while action.status == "approved":
        action = world.work(action, "none", "none", "none", "lost")
    assert (action.status, len(world.done_by(action))) == ("done", 50)


@pytest.mark.parametrize("stored", [False, True])
def test_a_copy_is_filed_once_when_the_mailbox_is_back(rig, smtp, stored):
    file_sent = mailbox_of(rig).file_sent

    def cut_off(*args):
        if stored:
            file_sent(*args)
        raise Unreachable("The line dropped.")

    with patch.object(mailbox_of(rig), "file_sent", cut_off):
        action = approved(rig, plans.MAIL)
        rig.work()
    action = rig.action(action)
    assert (action.status, action.receipt.steps[-1][:11]) == ("done", "Still to do")
    rig.clock.pass_(seconds=5)
    rig.work()
    assert rig.action(action).receipt.steps[1:] == ("Filed a copy in Sent.",)
    assert (len(smtp.mails), len(rig.sent())) == (1, 1)
    assert rig.history()[-1].event == "action.receipt_updated"


def test_a_worker_that_froze_after_looking_in_sent_files_no_second_copy(rig):
    def freeze(mailbox, *args):
        frozen.stop()
        rig.clock.pass_(minutes=1)
        rig.work()
        args[-1]()
        pytest.fail("It would have filed the copy again.")

    action, frozen = approved(rig, plans.MAIL), patch.object(mailbox_of(rig), "file_sent", freeze)
    frozen.start()
    rig.work()
    assert (rig.action(action).status, len(rig.sent())) == ("done", 1)


def test_a_copy_is_tried_ever_more_seldom_and_given_up_after_a_day(rig):
    tries = count(1)

    def away(*_):
        raise Unreachable(f"Try {next(tries)} failed.")

    action = approved(rig, plans.MAIL)
    with patch.object(mailbox_of(rig), "file_sent", away):
        for wait in [*[timedelta(seconds=1)] * 16, chores.GIVE_UP_AFTER, timedelta()]:
            rig.work()
            rig.clock.now += wait
    action = rig.action(action)
    assert (action.chores_due_at, action.receipt.steps[-1][:7]) == (None, "Gave up")
    assert action.receipt.steps[-1].endswith("Try 6 failed.")  # at 0, 2, 4, 8 and 16 s, and then


def test_no_mail_waits_for_a_mailbox_that_hangs(rig, smtp):
    actions = [approved(rig, plans.MAIL) for _ in range(12)]
    executor, back = Executor(lambda: rig.service, threading.Event()), threading.Event()
    file_sent = mailbox_of(rig).file_sent

    def hang(*args):
        back.wait()
        file_sent(*args)

    def after_a_sweep(condition):
        wait_for(lambda: executor.sweep() or condition())

    with patch.object(mailbox_of(rig), "file_sent", hang):
        try:
            after_a_sweep(lambda: all(rig.action(each).journal.any_worked for each in actions))
            rig.clock.pass_(seconds=3)
            after_a_sweep(lambda: {rig.action(each).status for each in actions} == {"done"})
        finally:
            back.set()
        after_a_sweep(lambda: not any(rig.action(each).chores_due_at for each in actions))
    executor.finish()
    assert (len(smtp.mails), len(rig.sent())) == (12, 12)


def two_invitations(rig):
    put(rig, *MINE)
    people = ["bob@example.com", "dee@example.com"]
    change = {"tool": "update_calendar_event", "event_id": rig.events()[0].id, "attendees": people}
    return approved(rig, change)


def test_a_copy_does_not_end_an_action_that_has_a_letter_left(rig, world):
    action = two_invitations(rig)
    world.work(action, "none", "none", "freeze early")
    rig.clock.pass_(milliseconds=-50)
    chores.do_chores(rig.service, action)
    assert (rig.action(action).status, len(rig.sent())) == ("running", 1)
    world.wake()


def test_a_cancellation_that_lands_during_its_review_is_found(rig, world):
    put(rig, *MINE)
    action = approved(rig, {"tool": "cancel_calendar_event", "event_id": rig.events()[0].id})
    world.work(action, "lands late")
    look = review.look
    with patch.object(review, "look", lambda *args: world.land() or look(*args)):
        world.work(action)
    rig.do_chores()
    assert (rig.action(action).status, len(world.receipts)) == ("done", 1)


@pytest.fixture
def unknown(rig, world):
    """A mail that has gone. Its receipt comes when its worker wakes."""
    action = approved(rig, plans.MAIL)
    world.work(action, "freeze written")
    return world.work(action)


@pytest.mark.parametrize("running", [False, True])
def test_a_late_receipt_stops_the_mail_that_was_proposed_in_its_place(rig, world, unknown, running):
    send_again(rig, unknown)
    failed = world.work(unknown, "refused")
    again = rig.record(propose_again(rig.service, failed.id, failed.revision, {}, OWNER), "approve")
    if running:
        world.work(again, "freeze early")
    while world.frozen:
        world.wake()
    assert (world.work(again).status, world.effects.total()) == ("pending", 1)
    assert "Sent “Agenda”" in rig.action(again).doubt.message


def test_a_late_receipt_ends_a_mail_that_was_set_for_later(rig, world, unknown):
    action = send_again(rig, unknown)
    action = undo(rig.service, action.id, action.revision, OWNER)
    rig.record(action, "approve", send_at="2027-03-01 09:00")
    world.wake()
    rig.work()
    assert (rig.action(action).status, world.effects.total()) == ("done", 1)


def test_a_receipt_says_that_the_steps_after_an_error_were_not_taken(rig, world):
    action = world.work(filing(rig, 3), "none", "error started")
    assert (action.status, REST in action.journal) == ("unknown", True)
    send_again(rig, action)
    assert (world.work(action).status, world.effects.total()) == ("done", 3)


@pytest.mark.parametrize(
    ("fault", "status"),
    [("crash early", "withdrawn"), ("freeze early", "withdrawn"), ("freeze started", "done")],
)
def test_cancelling_stops_a_running_mail_until_it_has_started(rig, world, fault, status):
    action = approved(rig, plans.MAIL)
    world.work(action, fault)
    cancel(rig.service, action.request_id, OWNER)
    while world.frozen:
        world.wake()
    assert (world.work(action).status, world.effects.total()) == (status, status == "done")


def test_the_replacement_of_an_event_that_may_have_been_booked_says_so(rig, world):
    action = approved(rig, EVENT)
    world.work(action, "lands late")
    put(rig)
    rig.record(world.work(action), "reject", message="Make it earlier")
    kind, _ = plans.kind_of(rig, EVENT | {"start_time": "2027-01-12 11:00"})
    with rig.ledger.read() as tx:
        found = review.from_ledger(rig.service, tx, tx.requests.get(action.request_id), kind)
        assert [each.code for each in found] == ["similar"]


def test_a_late_receipt_stops_an_edited_mail_that_a_worker_has_taken_up(rig, world, unknown):
    action = send_again(rig, unknown)
    action = undo(rig.service, action.id, action.revision, OWNER)
    world.work(rig.record(action, "edit", args={"body": "Again."}), "freeze early")
    world.wake()
    world.wake()
    assert (rig.action(action).status, world.effects.total()) == ("pending", 1)


def test_a_late_receipt_corrects_a_failure_which_is_then_not_proposed_again(rig, world, unknown):
    send_again(rig, unknown)
    failed = world.work(unknown, "error early")
    world.wake()
    assert rig.action(failed).receipt.summary == "Sent “Agenda” to bob@example.com."
    with refused("begun"):
        propose_again(rig.service, failed.id, failed.revision, {}, OWNER)
