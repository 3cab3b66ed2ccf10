"""A follow-up on the mail that its own request sends goes wherever that mail goes."""

from datetime import timedelta

import pytest

from assistant.service.decisions.decide import undo
from tests.support.follow_ups import BOB, FRIDAY, NO_SUCH_USER, TYPO, waiter  # noqa: F401
from tests.support.rig import OWNER
from tests.support.scripts import mail

ANN = "ann@example.com"


def check_the_nudge_goes(waiter, smtp, to, at=FRIDAY):
    """As a reply to the first mail that the server took."""
    assert waiter.check(at, seconds=-1).status == "watching"
    assert waiter.check(at, minutes=1).status == "nudging"
    assert waiter.rig.decide(*waiter.nudges, "approve").status == "done"
    assert smtp.envelopes[-1].rcpt_tos == to
    assert smtp.mails[-1]["In-Reply-To"] == smtp.mails[0]["Message-ID"]
    assert (waiter.watch.status, waiter.bulletins) == ("nudged", [])


def refused_mail(waiter, smtp, **people):
    smtp.refuse[TYPO] = NO_SUCH_USER
    card, sending = waiter.send_and_watch(**{"to": [TYPO]} | people)
    waiter.rig.decide(card, "approve")
    return waiter.rig.decide(sending, "approve")


@pytest.mark.parametrize("approved_first", [True, False])
def test_it_follows_an_edit_of_the_address(waiter, smtp, approved_first):
    card, sending = waiter.send_and_watch([TYPO])
    if approved_first:
        waiter.rig.decide(card, "approve")
        waiter.check()
    waiter.rig.decide(sending, "edit", args={"to": [BOB], "subject": "Drawings"})
    if not approved_first:
        assert BOB in waiter.rig.decide(waiter.rig.action(card), "approve").receipt.summary
    assert (list(waiter.watch.awaiting), waiter.watch.subject) == ([BOB], "Drawings")
    check_the_nudge_goes(waiter, smtp, [BOB])


def test_it_follows_an_undo_and_the_answer_from_the_new_address_ends_it(waiter, smtp):
    card, sending = waiter.send_and_watch([TYPO, ANN], awaiting=[TYPO])
    waiter.rig.decide(card, "approve")
    sending = waiter.rig.decide(sending, "approve", send_at="tomorrow at 9am")
    waiter.check()
    sending = undo(waiter.rig.service, sending.id, sending.revision, OWNER)
    waiter.check(minutes=1)
    waiter.rig.decide(sending, "edit", args={"to": [ANN, "carl@example.net", BOB]})
    waiter.rig.clock.pass_(days=1)
    waiter.rig.work()
    waiter.receive("Re: Mockups", in_reply_to=None)
    assert list(waiter.check().awaiting) == [BOB]
    waiter.receive("Re: Mockups", sender=BOB, in_reply_to=None)
    assert waiter.check(minutes=15).status == "answered"


def test_it_waits_while_its_refused_mail_does_and_follows_the_new_card(waiter, smtp):
    failed = refused_mail(waiter, smtp)
    assert (waiter.check(days=1).status, waiter.standing.waits_for.id) == ("watching", failed.id)
    waiter.rig.decide(waiter.propose_again(failed, to=[BOB]), "approve")
    check_the_nudge_goes(waiter, smtp, [BOB])


def test_a_mail_that_goes_after_the_deadline_gets_as_long_for_its_answer(waiter, smtp):
    allowed = FRIDAY - waiter.rig.clock()
    failed = refused_mail(waiter, smtp)
    assert waiter.check(FRIDAY).status == "watching"
    assert waiter.titles == ["A follow-up waits for its mail"]
    again = waiter.propose_again(failed, to=[BOB])
    waiter.rig.decide(again, "approve", send_at="Monday at 9am")
    assert waiter.check(days=1).status == "watching"
    waiter.rig.clock.pass_(days=2)
    waiter.rig.work()
    deadline = FRIDAY + timedelta(days=3) + allowed
    assert waiter.check().deadline == deadline
    check_the_nudge_goes(waiter, smtp, [BOB], deadline)


def test_it_follows_the_rest_of_a_partly_refused_mail(waiter, smtp):
    partial = refused_mail(waiter, smtp, to=[ANN, TYPO], awaiting=[TYPO])
    assert (partial.status, waiter.check().status) == ("partial", "watching")
    waiter.rig.decide(waiter.propose_again(partial, to=[BOB]), "approve")
    waiter.check(FRIDAY)
    waiter.rig.decide(*waiter.nudges, "approve")
    assert [each.rcpt_tos for each in smtp.envelopes] == [[ANN], [BOB], [BOB]]
    assert smtp.mails[2]["In-Reply-To"] == smtp.mails[1]["Message-ID"]


def test_an_answer_to_either_part_of_a_mail_ends_it(waiter, smtp):
    partial = refused_mail(waiter, smtp, to=[ANN, TYPO])
    waiter.check()
    waiter.rig.decide(waiter.propose_again(partial, to=[BOB], subject="Again"), "approve")
    waiter.receive("Yes", sender=BOB, in_reply_to=smtp.mails[1]["Message-ID"])
    assert waiter.check(minutes=15).status == "answered"


def test_only_those_whom_the_mail_has_reached_are_nudged(waiter, smtp):
    refused_mail(waiter, smtp, to=[ANN, TYPO])
    check_the_nudge_goes(waiter, smtp, [ANN])


def test_it_follows_the_version_that_a_note_asked_for(waiter, smtp):
    card, sending = waiter.send_and_watch([TYPO], later=[mail(to=[BOB], body="Shorter.")])
    waiter.rig.decide(card, "approve")
    waiter.rig.record(sending, "reject", message=f"Shorter, and it is {BOB}")
    assert waiter.check().status == "watching"
    waiter.rig.work()
    waiter.rig.decide(waiter.rig.request_of(sending).actions[-1], "approve")
    check_the_nudge_goes(waiter, smtp, [BOB])


def test_an_unrelated_mail_after_a_note_is_not_taken_for_the_new_version(waiter):
    other = mail(to=[ANN], subject="Lunch", body="At noon?")
    card, sending = waiter.send_and_watch(later=[other])
    waiter.rig.decide(card, "approve")
    waiter.rig.decide(sending, "reject", message="Leave Bob out")
    waiter.rig.decide(waiter.rig.request_of(sending).actions[-1], "approve")
    assert (waiter.check().status, list(waiter.watch.awaiting)) == ("dropped", [BOB])


@pytest.mark.parametrize("how", ["rejected", "dismissed", "taken off"])
def test_the_owner_is_told_when_no_mail_is_left_to_follow(waiter, smtp, how):
    if how == "dismissed":
        waiter.dismiss(refused_mail(waiter, smtp))
    else:
        card, sending = waiter.send_and_watch([ANN, TYPO], awaiting=[TYPO])
        waiter.rig.decide(card, "approve")
        edit = {"decision_type": "edit", "args": {"to": [ANN]}}
        waiter.rig.decide(sending, **{"decision_type": "reject"} if how == "rejected" else edit)
    assert waiter.watch.status == "dropped"
    waiter.check()
    [bulletin] = waiter.bulletins
    assert (bulletin.title, TYPO in bulletin.text) == ("A follow-up ended with no nudge", True)
