"""A follow-up on the mail that its own request sends goes wherever that mail goes."""

from datetime import timedelta

import pytest

from assistant.service.decisions.decide import undo
from assistant.service.requests import failures
from tests.support.follow_ups import BOB, FRIDAY, NO_SUCH_USER, TYPO, dovecot, on_both, waiter  # noqa: F401
from tests.support.model_server import Http
from tests.support.rig import OWNER
from tests.support.scripts import TO_EMAIL, mail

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
        assert "Drawings" in waiter.rig.decide(waiter.rig.action(card), "approve").receipt.summary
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


@pytest.mark.parametrize("when", ["by itself", "when told"])
def test_it_follows_the_mail_that_the_model_writes_after_a_refusal(waiter, smtp, when):
    again = mail(to=[BOB])
    failed = refused_mail(waiter, smtp, later=[again] * (when == "by itself"))
    request = waiter.rig.request_of(failed)
    if when == "when told":
        waiter.model.script(supervisor=[TO_EMAIL, "Finished."], email=[again, "Finished."])
        request = waiter.rig.ask(f"It is {BOB}", failed.thread_id)
    waiter.rig.decide(request.actions[-1], "approve")
    assert (list(waiter.check().awaiting), waiter.standing.waits_for) == ([BOB], None)
    check_the_nudge_goes(waiter, smtp, [BOB])


@pytest.mark.parametrize(("to", "decision"), [(ANN, "approve"), (BOB, "reject")])
def test_it_stays_with_a_refused_mail_that_nothing_has_made_up_for(waiter, smtp, to, decision):
    failed = refused_mail(waiter, smtp, later=[mail(to=[to])])
    waiter.rig.decide(waiter.rig.request_of(failed).actions[-1], decision)
    assert (list(waiter.check().awaiting), waiter.standing.waits_for.id) == ([TYPO], failed.id)


def partly_refused(waiter, smtp):
    """By a request of its own. Returns its action and its copy's id."""
    smtp.refuse[TYPO] = NO_SUCH_USER
    waiter.model.script(
        supervisor=[TO_EMAIL, "Finished."], email=[mail(to=[ANN, TYPO]), "Finished."]
    )
    partial = waiter.rig.decide(waiter.rig.proposal(f"Email {ANN} and {TYPO}"), "approve")
    return partial, waiter.rig.sent()[0].id


@on_both
@pytest.mark.parametrize("corrected", [False, True])
def test_it_follows_a_partly_refused_mail_that_it_names(waiter, smtp, corrected):
    partial, message_id = partly_refused(waiter, smtp)
    waiter.start(message_id)
    waiter.check()
    if corrected:
        waiter.rig.decide(waiter.propose_again(partial, to=[BOB]), "approve")
    check_the_nudge_goes(waiter, smtp, [ANN, BOB] if corrected else [ANN])


def test_it_does_not_start_for_someone_who_will_never_get_the_mail(waiter, smtp):
    partial, message_id = partly_refused(waiter, smtp)
    waiter.dismiss(partial)
    ended = waiter.finish(waiter.card(message_id, awaiting=[TYPO]))
    assert (ended.status, f"refused that mail for {TYPO}" in ended.receipt.summary) == (
        "failed",
        True,
    )


def test_it_does_not_wait_for_a_new_version_that_will_never_be_written(waiter):
    card, sending = waiter.send_and_watch()
    waiter.model.steps.clear()
    waiter.model.script(email=[Http(400)])
    waiter.rig.decide(card, "approve")
    waiter.rig.decide(sending, "reject", message="Shorter")
    assert waiter.check().status == "watching"
    failures.dismiss(waiter.rig.service, sending.request_id, OWNER)
    assert waiter.check(minutes=1).status == "dropped"
    assert waiter.titles == ["A follow-up ended with no nudge"]
