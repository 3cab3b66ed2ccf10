"""Other programs, crashes and mail servers that get between a decision and its last step."""

import errno
import os
import stat

import pytest

from assistant.accounts.connecting import Declined, Unreachable
from assistant.service.decisions.decide import undo
from assistant.service.decisions.settling import settle
from tests.support import calendar_mails
from tests.support.calendar_objects import delete
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry, itip
from tests.support.rig import OWNER, Killed, codes, refused
from tests.support.smtp_server import DROP_AFTER_STORING

UPDATE, CANCEL = "update_calendar_event", "cancel_calendar_event"


def intercept(monkeypatch, calendar, *, before=lambda: None, error=None):
    """Returns the list of writes. The first is preceded by `before`, and followed by `error`."""
    writes, apply = [], calendar.apply

    def intercepted(change, key, version, start):
        def started():
            start()
            writes.append(change)
            if len(writes) == 1:
                before()

        apply(change, key, version, started)
        if len(writes) == 1 and error:
            raise error

    monkeypatch.setattr(calendar, "apply", intercepted)
    return writes


def later(desk, action):
    for _ in range(2):
        desk.rig.clock.pass_(minutes=1)
        desk.rig.work()
    return desk.rig.action(action)


def swap_cy_for_dee(desk):
    people = ["bob@example.com", "dee@example.com"]
    return desk.propose(UPDATE, event_id=desk.add(entry(*MINE)), attendees=people)


def test_an_event_that_changed_goes_back_and_then_keeps_both_changes(any_desk, smtp):
    action = any_desk.propose(UPDATE, event_id=any_desk.add(entry(*MINE)), start_time="3pm")
    any_desk.rewrite(b"SUMMARY:Review", b"SUMMARY:Audit")
    theirs = any_desk.stored()
    action = any_desk.rig.decide(action, "approve")
    assert (action.status, any_desk.stored(), smtp.mails) == ("pending", theirs, [])

    any_desk.rig.decide(action, "approve")
    assert [(event.title, event.start.hour) for event in any_desk.events()] == [("Audit", 15)]


@pytest.mark.parametrize(("tool", "args"), [(UPDATE, {"start_time": "3pm"}), (CANCEL, {})])
def test_a_change_at_the_last_moment_is_not_overwritten(any_desk, smtp, monkeypatch, tool, args):
    action = any_desk.propose(tool, event_id=any_desk.add(entry(*MINE)), **args)
    intercept(monkeypatch, any_desk.calendar, before=lambda: any_desk.rewrite(b"Review", b"Audit"))
    any_desk.rig.decide(action, "approve")
    assert (later(any_desk, action).status, smtp.mails) == ("pending", [])
    assert [(event.title, event.start.hour) for event in any_desk.events()] == [("Audit", 10)]


def test_an_event_that_is_gone_fails_the_action_and_mails_nobody(desk, smtp):
    action = swap_cy_for_dee(desk)
    delete(desk.calendar, desk.stored())
    action = desk.rig.decide(action, "approve")
    assert (action.status, desk.events(), smtp.mails) == ("failed", (), [])


@pytest.mark.parametrize(
    ("stored", "mail", "args", "letters"),
    [
        ((), calendar_mails.request(), {"answer": "accept"}, 1),
        (ANNS, calendar_mails.cancellation(), {}, 0),
        (MINE, calendar_mails.reply(), {}, 0),
        (MINE, calendar_mails.counter(), {"decline": True}, 1),
    ],
    ids=["invitation", "cancellation", "reply", "proposal"],
)
def test_a_mail_that_was_taken_in_before_a_crash_is_not_taken_in_again(
    desk, smtp, monkeypatch, stored, mail, args, letters
):
    if stored:
        desk.add(entry(*stored))
    action = calendar_mails.card(desk.rig, mail, **args)
    writes = intercept(monkeypatch, desk.calendar, error=Killed())
    with pytest.raises(Killed):
        desk.rig.decide(action, "approve")
    assert (later(desk, action).status, len(writes), len(smtp.mails)) == ("done", 1, letters)


@pytest.mark.parametrize(
    ("tool", "lines", "args"),
    [
        (UPDATE, MINE, {"start_time": "3pm"}),
        (UPDATE, MINE, {"start_time": "3pm", "whole_series": True}),
        (CANCEL, MINE, {}),
        (CANCEL, MINE, {"whole_series": True}),
        ("answer_invitation", ANNS, {"answer": "accept"}),
    ],
)
def test_a_write_that_a_crash_cut_off_is_found_and_not_repeated(
    any_desk, smtp, monkeypatch, tool, lines, args
):
    action = any_desk.propose(tool, event_id=any_desk.add(entry(WEEKLY, *lines)), **args)
    writes = intercept(monkeypatch, any_desk.calendar, error=Killed())
    with pytest.raises(Killed):
        any_desk.rig.decide(action, "approve")
    assert (later(any_desk, action).status, len(writes), len(smtp.mails)) == ("done", 1, 1)


def test_a_write_that_never_arrived_is_made_at_the_next_try(desk, smtp, monkeypatch):
    def fail():
        raise Unreachable("The line is down.")

    action = desk.propose(CANCEL, event_id=desk.add(entry(WEEKLY, *MINE)))
    intercept(monkeypatch, desk.calendar, before=fail)
    desk.rig.decide(action, "approve")
    assert (len(desk.events()), smtp.mails) == (4, [])
    assert (later(desk, action).status, len(desk.events()), len(smtp.mails)) == ("done", 3, 1)


def test_a_new_event_whose_answer_was_lost_is_there_once(any_desk, smtp, monkeypatch):
    lunch = {"title": "Lunch", "start_time": "Friday at noon", "end_time": "1 hour"}
    action = any_desk.propose("create_calendar_event", **lunch, attendees=["bob@example.com"])
    intercept(monkeypatch, any_desk.calendar, error=Unreachable("The line dropped."))
    any_desk.rig.decide(action, "approve")
    assert (later(any_desk, action).status, len(any_desk.events())) == ("done", 1)
    assert len(smtp.mails) == 1


def test_a_refused_write_mails_nobody(desk, smtp, monkeypatch):
    def refuse():
        raise Declined("The calendar is full.")

    action = swap_cy_for_dee(desk)
    intercept(monkeypatch, desk.calendar, before=refuse)
    assert (desk.rig.decide(action, "approve").status, smtp.mails) == ("failed", [])


def test_a_451_between_letters_repeats_no_step_and_is_too_late_to_undo(desk, smtp, monkeypatch):
    action = swap_cy_for_dee(desk)
    writes = intercept(monkeypatch, desk.calendar)
    smtp.faults.extend([None, "451 Busy"])
    action = desk.rig.decide(action, "approve")
    with refused("begun"):
        undo(desk.rig.service, action.id, action.revision, OWNER)
    assert (later(desk, action).status, len(writes)) == ("done", 1)
    assert [method for method, *_ in delivered(smtp)] == ["REQUEST", "CANCEL"]


def test_undo_is_refused_once_the_calendar_alone_is_written(desk, smtp):
    smtp.faults.append("451 Busy")
    action = desk.rig.decide(swap_cy_for_dee(desk), "approve")
    with refused("begun"):
        undo(desk.rig.service, action.id, action.revision, OWNER)


def test_sending_again_after_a_dropped_line_repeats_only_that_letter(desk, smtp, monkeypatch):
    action = swap_cy_for_dee(desk)
    writes = intercept(monkeypatch, desk.calendar)
    smtp.faults.append(DROP_AFTER_STORING)
    desk.rig.decide(action, "approve")
    action = later(desk, action)
    assert (action.status, len(smtp.mails)) == ("unknown", 2)

    settle(desk.rig.service, action.id, "retry", action.revision, OWNER)
    assert (later(desk, action).status, len(writes)) == ("done", 1)
    first, _, again = smtp.mails
    assert (again["Message-ID"], itip(again)) == (first["Message-ID"], itip(first))


def test_a_new_event_that_never_arrived_is_checked_for_clashes_again(any_desk, monkeypatch):
    def fail():
        raise Unreachable("The line is down.")

    call = {"title": "Call", "start_time": "2027-01-12 10:00", "end_time": "1 hour"}
    action = any_desk.propose("create_calendar_event", **call)
    intercept(monkeypatch, any_desk.calendar, before=fail)
    any_desk.rig.decide(action, "approve")
    any_desk.add(entry())
    action = later(any_desk, action)
    assert (action.status, codes(action), len(any_desk.events())) == (
        "pending",
        ["maybe_done", "clash"],
        1,
    )


def test_a_card_for_an_occurrence_says_that_its_series_may_have_moved(desk):
    event_id = desk.add(entry(WEEKLY))
    action = desk.propose(CANCEL, event_id=event_id)
    desk.do(UPDATE, event_id=event_id, start_time="3pm", whole_series=True)
    desk.model.script(supervisor=["Done."], calendar=["Done."])
    action = desk.rig.decide(action, "approve")
    assert (action.status, len(desk.events())) == ("failed", 4)
    assert "or the whole series moved" in action.receipt.summary


def test_a_series_moved_at_the_last_moment_does_not_pass_for_cancelled(desk, smtp, monkeypatch):
    action = desk.propose(CANCEL, event_id=desk.add(entry(WEEKLY, *MINE)), whole_series=True)
    intercept(monkeypatch, desk.calendar, before=lambda: desk.rewrite(b"T100000", b"T090000"))
    desk.rig.decide(action, "approve")
    assert (later(desk, action).status, smtp.mails) == ("failed", [])


def fail_fsync(monkeypatch, desk, *, of_folder):
    """Of the calendar's folder, which comes after a file is in place, or else of the file."""
    fsync, failed = os.fsync, []

    def failing(handle):
        found = os.fstat(handle)
        if (
            os.path.samestat(found, desk.calendar.folder.stat())
            if of_folder
            else stat.S_ISREG(found.st_mode)
        ):
            failed.append(handle)
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        fsync(handle)

    monkeypatch.setattr(os, "fsync", failing)
    return failed


def propose_write(desk, write):
    event_id = desk.add(entry(*MINE))
    if write == "create":
        lunch = {"title": "Lunch", "start_time": "2027-01-12 12:00"}
        return desk.propose("create_calendar_event", **lunch, attendees=["bob@example.com"])
    if write == "replace":
        return desk.propose(UPDATE, event_id=event_id, title="Audit")
    return desk.propose(CANCEL, event_id=event_id)


@pytest.mark.parametrize(
    ("write", "titles"), [("create", ["Review", "Lunch"]), ("replace", ["Audit"]), ("delete", [])]
)
def test_a_write_is_done_though_the_folder_then_fails_to_sync(
    desk, smtp, monkeypatch, write, titles
):
    action = propose_write(desk, write)
    failed = fail_fsync(monkeypatch, desk, of_folder=True)
    action = desk.rig.decide(action, "approve")
    assert (action.status, len(failed), len(smtp.mails)) == ("done", 1, 1)
    assert [event.title for event in desk.events()] == titles


@pytest.mark.parametrize("write", ["create", "replace", "delete"])
def test_a_failed_sync_is_unknown_if_the_folder_cannot_be_read_either(desk, monkeypatch, write):
    action = propose_write(desk, write)
    failed, scandir = fail_fsync(monkeypatch, desk, of_folder=True), os.scandir

    def failing(path):
        if failed and path == desk.calendar.folder:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", failing)
    assert desk.rig.decide(action, "approve").status == "unknown"


@pytest.mark.parametrize("write", ["create", "replace"])
def test_a_file_that_never_got_into_place_is_not_done(desk, smtp, monkeypatch, write):
    action, before = propose_write(desk, write), desk.events()
    fail_fsync(monkeypatch, desk, of_folder=False)
    action = desk.rig.decide(action, "approve")
    assert (action.status, desk.events(), smtp.mails) == ("failed", before, [])
