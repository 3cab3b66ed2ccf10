"""The clock starts on Wednesday 6 January 2027, at 10:00 in Berlin."""

import shutil
from contextlib import suppress
from unittest.mock import patch

import pytest

from assistant.accounts.connecting import Declined, Unreachable
from assistant.features.snooze.returning import bring_back_due
from assistant.ledger import bulletins, snoozes
from assistant.service.decisions import setbacks
from assistant.service.tidy import tidy
from tests.support import plans
from tests.support.clutter import NEWSLETTERS, Clutter, clutter, dovecot, local, remote  # noqa: F401
from tests.support.faults import World
from tests.support.mailboxes import MaildirAccount
from tests.support.rig import OWNER, Killed, at_fault, codes
from tests.support.triage import local_desk  # noqa: F401


def snooze(clutter, *ids, until="Monday", **marks):
    return clutter.do("mark_email", message_ids=list(ids), snooze_until=until, **marks)


def wait(rig, **time):
    rig.clock.pass_(**time)
    bring_back_due(rig.service)


def told(rig):
    with rig.ledger.read() as tx:
        return [each.text for each in bulletins.newest(tx, 10)]


def test_flag_it_and_snooze_it_until_monday_is_one_card(clutter):
    rig, mail = clutter.rig, clutter.put(flags="S")
    action = clutter.card("mark_email", message_ids=[mail], flagged=True, snooze_until="Monday")
    facts = clutter.facts(action)
    assert facts["Waits in"] == "A new folder, Snoozed"
    assert "inbox, unread, on Monday 11 January 2027, 09:00" in facts["Comes back"]
    assert rig.decide(action, "approve").status == "done"
    wait(rig, days=4, hours=22, minutes=59)
    assert (clutter.subjects(), clutter.account.contents("Snoozed")) == ([], [("Hi", "FS")])
    wait(rig, minutes=1)
    assert (clutter.account.contents(), clutter.subjects("Snoozed")) == ([("Hi", "F")], [])
    assert rig.action(action).receipt.summary.endswith("Brought back to the inbox: 1.")
    assert rig.history()[-1].event == "action.receipt_updated"

    clutter.mailbox.move([mail], "Snoozed")
    wait(rig, days=30)
    assert clutter.subjects() == []


@pytest.mark.parametrize(
    ("phrase", "time"),
    [
        ("tomorrow morning", "01-07T09:00:00+01:00"),
        ("next week", "01-11T09:00:00+01:00"),
        ("Friday at 3", "01-08T15:00:00+01:00"),
        ("Until Wednesday", "01-13T09:00:00+01:00"),  # which today is
        ("till Wednesday at 9:30", "01-13T09:30:00+01:00"),
        ("Wednesday at 3pm", "01-06T15:00:00+01:00"),
        ("for 2 days", "01-08T09:00:00+01:00"),
        ("in 2 hours", "01-06T12:00:00+01:00"),
        ("2027-03-28", "03-28T09:00:00+02:00"),
    ],
)
def test_code_works_out_the_time(local, phrase, time):
    action = local.card("mark_email", message_ids=[local.put()], snooze_until=phrase)
    assert action.effect.args["snooze_until"] == f"2027-{time}"


@pytest.mark.parametrize("phrase", ["today", "tomorrow evening", "2029-01-01", "some day", 5])
def test_a_time_that_has_passed_or_is_unclear_is_refused(local, phrase):
    with at_fault("snooze_until"):
        local.card("mark_email", message_ids=[local.put()], snooze_until=phrase)


def test_a_card_says_when_its_time_has_passed_and_its_mail_is_not_left_behind(local):
    action = local.card("mark_email", message_ids=[local.put()], snooze_until="tomorrow")
    local.rig.clock.pass_(days=1)
    assert codes(local.rig.action(action)) == ["snooze_time_passed"]
    world, action = World(local.rig), local.rig.record(action, "approve")
    world.work(action, "put off")
    wait(local.rig, minutes=1)
    assert (world.work(action).status, local.subjects()) == ("done", [])
    wait(local.rig, minutes=1)
    assert local.subjects() == ["Hi"]


def test_mail_that_the_person_has_moved_or_deleted_is_left_alone(local):
    ids = local.newsletters(6, flags="S")
    local.newsletters(1, folder="Reading")
    action = local.do("mark_email", search=NEWSLETTERS, snooze_until="Monday")
    local.mailbox.move(ids[:1], "trash")
    local.mailbox.move(ids[1:2], "inbox")
    local.erase(ids[2])
    wait(local.rig, days=5)
    assert local.account.contents("Trash") == [("news 0", "S")]
    assert [flags for _, flags in local.account.contents()] == ["S", "", "", ""]
    summary = local.rig.action(action).receipt.summary
    assert summary.startswith("Made the folder Snoozed. Snoozed until Monday 11 January 2027")
    assert "Brought back to the inbox: 3." in summary
    assert "Left alone, as not in Snoozed: 3." in summary


@pytest.mark.slow
def test_what_a_mail_program_marked_as_deleted_or_copied_back_does_not_return_twice(remote):
    snooze(remote, remote.put("deleted", flags="S"), remote.put("copied", flags="S"))
    program = remote.account.other
    program.select_folder("Snoozed")
    program.delete_messages(program.search(["SUBJECT", "deleted"]))
    program.copy(program.search(["SUBJECT", "copied"]), "INBOX")
    wait(remote.rig, days=5)
    assert remote.account.contents() == [("copied", "")]
    assert remote.account.contents("Snoozed") == [("deleted", "ST")]


@pytest.mark.parametrize("proposed_before", [False, True])
def test_a_second_snooze_replaces_the_first(local, proposed_before):
    again = {"message_ids": [local.put()], "snooze_until": "20 January"}
    second = proposed_before and local.card("mark_email", **again)
    first = snooze(local, *again["message_ids"])
    second = local.rig.decide(second or local.card("mark_email", **again), "approve")
    assert "Snoozed until Wednesday 20 January" in second.receipt.summary
    assert local.rig.action(first).receipt.summary.endswith("until another time: 1.")
    wait(local.rig, days=13)
    assert local.subjects() == []
    wait(local.rig, days=1)
    assert local.subjects() == ["Hi"]


def test_a_snooze_waits_while_mail_is_being_brought_back(local):
    snooze(local, mail := local.put())
    second = local.card("mark_email", message_ids=[mail], snooze_until="20 January")
    mark = type(local.mailbox).mark

    def approved_meanwhile(*args):
        assert local.rig.decide(second, "approve").status == "approved"
        mark(*args)

    with patch.object(type(local.mailbox), "mark", approved_meanwhile):
        wait(local.rig, days=5)
    local.rig.clock.pass_(seconds=2)
    local.rig.work()
    assert (local.rig.action(second).status, local.subjects()) == ("pending", ["Hi"])


@pytest.mark.parametrize("fault", ["crash started", "crash written", "lost", "unanswered"])
def test_a_snooze_that_was_cut_off_still_comes_back(local, fault):
    action = local.card("mark_email", message_ids=[local.put()], snooze_until="Monday")
    world, action = World(local.rig), local.rig.record(action, "approve")
    world.work(action, fault)
    assert (world.work(action).status, local.subjects()) == ("done", [])
    wait(local.rig, days=5)
    assert local.subjects() == ["Hi"]


def test_a_snooze_that_was_refused_after_the_flag_can_be_finished(local):
    action = local.card(
        "mark_email", message_ids=[local.put()], snooze_until="Monday", flagged=True
    )
    action = World(local.rig).work(local.rig.record(action, "approve"), "refused")
    assert (action.status, local.account.contents()) == ("partial", [("Hi", "F")])
    rest = setbacks.propose_again(local.rig.service, action.id, action.revision, {}, OWNER)
    assert (local.rig.decide(rest, "approve").status, local.subjects()) == ("done", [])
    assert "another time" not in local.rig.action(action).receipt.summary


@pytest.mark.parametrize("write", ["mark", "move"])
def test_a_return_that_is_killed_happens_once_and_is_told_truly(local, open_rig, write):
    action = snooze(local, local.put(flags="S"))
    real = getattr(type(local.mailbox), write)

    def killed(*args):
        real(*args)
        raise Killed

    with patch.object(type(local.mailbox), write, killed), suppress(Killed):
        wait(local.rig, days=5)
    wait(open_rig(), minutes=1)
    assert local.account.contents() == [("Hi", "")]
    assert local.rig.action(action).receipt.summary.endswith("Brought back to the inbox: 1.")


@pytest.mark.parametrize(("error", "at_once"), [(Unreachable, 0), (Declined, 1)])
def test_a_return_that_cannot_be_done_is_told_once_and_never_given_up(local, error, at_once):
    snooze(local, local.put())
    with patch.object(type(local.mailbox), "move", side_effect=error("The server says no.")):
        wait(local.rig, days=5, hours=-1)
        assert len(told(local.rig)) == at_once
        for _ in range(3):
            wait(local.rig, days=200)
    [text] = told(local.rig)
    assert "Monday 11 January 2027, 09:00. The server says no." in text
    wait(local.rig, minutes=15)
    assert (local.subjects(), told(local.rig)) == (["Hi"], [])


def test_another_mailbox_does_not_pass_for_the_mail_having_been_deleted(local, tmp_path):
    snooze(local, local.put())
    shutil.move(local.rig.home / "mail", tmp_path / "away")
    wait(local.rig, days=5)
    assert "no folder Snoozed" in told(local.rig)[0]
    shutil.rmtree(local.rig.home / "mail", ignore_errors=True)
    shutil.move(tmp_path / "away", local.rig.home / "mail")
    wait(local.rig, minutes=15)
    assert local.subjects() == ["Hi"]


def test_the_return_outlasts_the_history(open_rig):
    rig = open_rig(history_days=1)
    local = Clutter(rig, MaildirAccount(rig.home))
    snooze(local, local.put())
    rig.clock.pass_(days=2)
    tidy(rig.service)
    assert rig.rows("actions") == 0
    wait(rig, days=3)
    assert local.subjects() == ["Hi"]


def test_a_restore_keeps_what_was_snoozed_since_and_a_new_home_gets_the_backups(local, open_rig):
    rig, (early, renewed, late) = local.rig, local.newsletters(3)
    snooze(local, early, renewed)
    backup = rig.app.backups.make()
    snooze(local, renewed, late, until="20 January")
    rig.app.backups.restore(rig.service, backup, OWNER)
    with rig.ledger.read() as tx:
        days = {each: at.day for each, at in snoozes.until(tx, [early, renewed, late]).items()}
    assert days == {early: 11, renewed: 20, late: 20}

    new = open_rig("new", database_url=None)
    new.app.backups.restore(new.service, backup, OWNER)
    there = Clutter(new, MaildirAccount(new.home))
    assert there.subjects("Snoozed") == ["news 0", "news 1"]
    wait(new, days=5)
    assert there.subjects("Snoozed") == []


def test_triage_does_not_take_a_returned_mail_for_a_new_one(local_desk):
    local_desk.turn_on()
    local_desk.work()
    mail, card = local_desk.draft()
    rig, call = local_desk.rig, {"tool": "mark_email", "message_ids": [mail]}
    plans.approved(rig, call | {"snooze_until": "2027-01-07T09:00+01:00"})
    local_desk.work()
    wait(rig, days=1)
    local_desk.work()
    assert local_desk.account.contents() == [("Lunch?", "")]
    assert ([each.id for each in local_desk.cards()], len(local_desk.listed())) == ([card.id], 1)
