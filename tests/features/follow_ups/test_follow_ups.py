import json
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from assistant.accounts.connecting import Login
from assistant.accounts.mail.imap import Imap
from assistant.features.follow_ups import service as follow_ups
from assistant.features.rules import service as rules
from assistant.features.rules.matching import RuleType
from assistant.features.rules.service import NewRule
from assistant.service.decisions.settling import settle
from assistant.service.requests.submit import submit
from assistant.service.tidy import tidy
from countersign.cli import app
from tests.support.follow_ups import (  # noqa: F401
    ASKED,
    FRIDAY,
    NUDGE,
    dovecot,
    on_both,
    on_dovecot,
    waiter,
)
from tests.support.model_server import call
from tests.support.rig import OWNER, TOKEN, codes, refused
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.visitor import Visitor
from tests.support.waiting import free_port

WATCH_BOB = call("follow_up", awaiting=["bob@example.com"], deadline="by Friday", body=NUDGE)


def meanwhile(monkeypatch, rig, event):
    """Let something happen once, in the middle of this worker's next look."""
    mailbox = type(rig.service.accounts.mailbox)
    search = mailbox.search

    def search_after_it(*args):
        monkeypatch.setattr(mailbox, "search", search)
        event()
        return search(*args)

    monkeypatch.setattr(mailbox, "search", search_after_it)


@on_both
def test_silence_brings_one_nudge_across_a_restart_and_two_workers(waiter, smtp, monkeypatch):
    rule = NewRule(RuleType.MAIL, "Team", "example.com", until="2027-02-01", daily_cap="9")
    rules.add(waiter.rig.service, rule, OWNER)
    asked = waiter.sent(to="carl@example.com, ann@example.com")
    waiter.start(asked, awaiting=["ann@example.com"])
    waiter.receive("Automatic reply: Budget", auto_submitted="auto-replied")
    waiter.receive(text="I am on vacation.", precedence="junk")
    assert waiter.check(FRIDAY, seconds=-1).status == "watching"

    waiter.rig, other = waiter.open_rig(), waiter.open_rig()

    def overtake():
        other.clock.pass_(minutes=2)
        follow_ups.check_due(other.service)
        assert len(waiter.nudges) == 1

    meanwhile(monkeypatch, waiter.rig, overtake)
    assert waiter.check(FRIDAY).status == "nudging"
    waiter.check(hours=1)
    waiter.rig.work()
    [nudge] = waiter.nudges
    with other.ledger.read() as tx:
        assert (nudge.status, tx.threads.origin(nudge.thread_id)) == ("pending", "follow-up")

    assert waiter.rig.decide(nudge, "approve").status == "done"
    [sent], [envelope] = smtp.mails, smtp.envelopes
    assert (envelope.rcpt_tos, sent["In-Reply-To"]) == (["ann@example.com"], ASKED)
    assert sent.get_content().startswith(NUDGE)
    assert (waiter.watch.status, waiter.rig.request_of(nudge).status) == ("nudged", "done")
    assert waiter.check(days=7).due_at is None


@on_dovecot
def test_an_answer_just_before_the_deadline_ends_it_silently(waiter):
    waiter.start()
    waiter.check(FRIDAY, seconds=-1)
    waiter.receive(folder="Trash")
    waiter.rig = waiter.open_rig()
    assert waiter.check(FRIDAY).status == "answered"
    assert (waiter.nudges, waiter.bulletins) == ([], [])


@on_both
def test_an_answer_withdraws_a_nudge_even_once_it_is_set_for_later(waiter, smtp):
    waiter.start()
    waiter.check(FRIDAY)
    waiter.rig.decide(*waiter.nudges, "approve", send_at="Monday at 9am")
    waiter.receive(in_reply_to=None, folder="Trash")
    assert waiter.check(minutes=1).status == "answered"
    waiter.check(days=4)
    waiter.rig.work()
    assert ([each.status for each in waiter.nudges], smtp.mails) == (["withdrawn"], [])


def test_a_rejected_nudge_ends_it_and_its_reason_calls_no_model(waiter):
    waiter.start()
    waiter.check(FRIDAY)
    nudge = waiter.rig.decide(*waiter.nudges, "reject", message="I will call her.")
    assert (waiter.check(days=1).status, waiter.nudges) == ("dropped", [nudge])
    assert waiter.rig.request_of(nudge).status == "done"
    with refused("wrong_status"):
        follow_ups.cancel(waiter.rig.service, waiter.watch.id, OWNER)


def test_a_new_message_withdraws_the_nudge_and_the_ended_follow_up_is_pruned(waiter):
    waiter.start()
    waiter.check(FRIDAY)
    service = replace(waiter.rig.service, retention=timedelta(days=1))
    submit(service, "Make it friendlier", OWNER, waiter.nudges[0].thread_id)
    assert (waiter.check(minutes=1).status, waiter.nudges[0].status) == ("dropped", "withdrawn")
    waiter.rig.clock.pass_(days=2)
    tidy(service)
    assert follow_ups.every(service) == []


def test_a_block_rejects_the_nudge(waiter):
    waiter.start()
    rules.add(waiter.rig.service, NewRule(RuleType.BLOCK, "Quiet", "example.com"), OWNER)
    assert (waiter.check(FRIDAY).status, waiter.nudges[0].status) == ("dropped", "rejected")
    waiter.check(minutes=1)
    assert waiter.titles == ["A follow-up ended with no nudge"]


def test_a_cancellation_during_the_last_look_stops_the_nudge(waiter, monkeypatch):
    waiter.start()
    service = waiter.rig.service
    meanwhile(monkeypatch, waiter.rig, lambda: follow_ups.cancel(service, waiter.watch.id, OWNER))
    assert (waiter.check(FRIDAY).status, waiter.nudges) == ("cancelled", [])


def test_an_unreachable_server_holds_the_nudge_back(waiter):
    waiter.start()
    service = waiter.rig.service
    with closing(Imap("127.0.0.1", free_port(), False, Login("me"))) as away:
        waiter.rig.service = replace(service, accounts=replace(service.accounts, mailbox=away))
        assert "could not be checked" in waiter.check(FRIDAY).note
        assert waiter.bulletins == []
        waiter.check(hours=1)
        waiter.check(hours=1)
    assert (len(waiter.bulletins), waiter.nudges) == (1, [])
    waiter.rig.service = service
    assert (waiter.check(minutes=1).status, waiter.watch.note) == ("nudging", "")


@on_dovecot
def test_a_bounce_is_told_once_and_doubts_go_on_the_nudge(waiter):
    waiter.start()
    waiter.check()
    report = {"sender": "MAILER-DAEMON@example.org", "in_reply_to": None}
    for _ in range(2):
        waiter.receive("Undelivered", f"No such user.\nMessage-ID: {ASKED}", **report)
    waiter.receive(sender="ann@home.example")
    waiter.check(minutes=14)
    assert waiter.bulletins == []
    assert waiter.check(minutes=1).status == "watching"
    waiter.check(FRIDAY)
    [bulletin], [nudge] = waiter.bulletins, waiter.nudges
    assert "“Budget” to ann@example.com" in bulletin.text
    doubts = [each.message for each in nudge.effect.warnings if each.code == "follow_up"]
    assert [("ann@home.example" in each, "Undelivered" in each) for each in doubts] == [
        (True, False),
        (False, True),
    ]


@on_dovecot
def test_a_deleted_mail_is_told_of_at_the_deadline(waiter):
    waiter.start()
    waiter.account.other.select_folder("Sent")
    waiter.account.other.delete_messages([1])
    assert waiter.check(days=1).status == "watching"
    assert (waiter.check(FRIDAY).status, waiter.nudges) == ("dropped", [])
    assert "no longer in your mailbox" in waiter.bulletins[0].text


def test_an_answer_that_came_before_the_approval_is_shown_and_does_not_count(waiter):
    card = waiter.card()
    waiter.receive(text="I will tell you on Friday.")
    card = waiter.rig.decide(card, "approve")
    assert (card.status, codes(card)) == ("pending", ["answered", "no_mailbox"])
    waiter.finish(card, "edit", args={"deadline": "3pm"})
    assert waiter.check(FRIDAY - timedelta(hours=2)).status == "nudging"


def test_a_mail_just_sent_is_watched_once_its_copy_is_there(waiter, smtp):
    waiter.model.script(supervisor=[TO_EMAIL, "Finished."], email=[mail(), WATCH_BOB, "Finished."])
    sending = waiter.rig.decide(waiter.rig.proposal("Email bob@example.com, then nudge"), "approve")
    [copy] = waiter.rig.home.glob("mail/.Sent/cur/*")
    late = copy.rename(waiter.rig.home / "late")
    waiter.sent(to="bob@example.com", subject="Mockups")
    assert waiter.rig.decide(waiter.rig.request_of(sending).actions[1], "approve").status == "done"
    assert "no copy in Sent" in waiter.check().note
    late.rename(copy)
    assert waiter.check(minutes=1).note == ""
    waiter.receive(sender="bob@example.com", in_reply_to=smtp.mails[0]["Message-ID"])
    assert waiter.check(minutes=15).status == "answered"


@on_dovecot
def test_a_mail_set_for_later_is_watched_once_it_has_gone(waiter, smtp):
    card, sending = waiter.send_and_watch()
    waiter.rig.decide(sending, "approve", send_at="tomorrow at 9am")
    waiter.rig.decide(card, "approve")
    assert "set for Thursday" in waiter.standing.notes[0]
    waiter.rig.clock.pass_(days=1)
    waiter.rig.work()
    waiter.check(FRIDAY)
    waiter.rig.decide(*waiter.nudges, "approve")
    assert smtp.mails[1]["In-Reply-To"] == smtp.mails[0]["Message-ID"]


@pytest.mark.parametrize(
    ("decision", "cause"),
    [
        ({"decision_type": "reject"}, "sends no mail to bob@example.com"),
        ({"decision_type": "approve", "send_at": "Saturday at 9am"}, "after the deadline"),
    ],
)
def test_a_mail_that_will_not_go_in_time_is_not_watched(waiter, decision, cause):
    card, sending = waiter.send_and_watch()
    waiter.rig.decide(sending, **decision)
    card = waiter.rig.decide(waiter.rig.action(card), "approve")
    assert (card.status, follow_ups.every(waiter.rig.service)) == ("failed", [])
    assert cause in card.receipt.summary


def test_the_page_and_the_commands_list_and_cancel(waiter):
    waiter.start(waiter.sent(subject="<Budget>"))
    waiter.check(FRIDAY)
    owner = Visitor(app_of(waiter.rig))
    assert "Budget" not in owner.get("/follow-ups").text
    owner.post("/sign-in", token=TOKEN)
    shown = owner.get("/follow-ups").text
    assert all(text in shown for text in ("&lt;Budget&gt;", "ann@example.com", "Nudge proposed"))
    queue = owner.get("/").text
    assert (NUDGE in queue, "Ask for changes" in queue) == (True, False)
    assert owner.post("/follow-ups/cancel", id="nothing").status_code == 404
    assert "Cancelled the follow-up" in owner.post("/follow-ups/cancel", id=waiter.watch.id).text

    [nudge] = waiter.nudges
    [listed] = json.loads(CliRunner().invoke(app, "follow-ups list --json").stdout)["items"]
    assert (listed["status"], listed["nudge_action_id"]) == ("cancelled", nudge.id)
    assert nudge.status == "withdrawn"


def test_the_command_cancels(waiter):
    waiter.start()
    assert "(cancelled)" in CliRunner().invoke(app, f"follow-ups cancel {waiter.watch.id}").stdout
    assert (waiter.check(FRIDAY).status, waiter.nudges) == ("cancelled", [])


def test_a_nudge_that_was_left_unknown_is_not_said_to_have_gone(waiter, smtp):
    waiter.start()
    waiter.check(FRIDAY)
    smtp.faults.append(DROP_AFTER_STORING)
    nudge = waiter.rig.decide(waiter.nudges[0], "approve")
    settle(waiter.rig.service, nudge.id, "abandoned", nudge.revision, OWNER)
    assert waiter.check(minutes=30).status == "dropped"
