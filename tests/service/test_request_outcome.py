"""The sentence that stands before every answer."""

from dataclasses import replace
from datetime import timedelta

import pytest

from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.decisions import decide, setbacks
from assistant.service.reading import queries
from assistant.service.requests import submit
from assistant.service.requests.outcome import NOTHING, NOTHING_YET, RESTORED, outcome, own_words
from tests.support import plans
from tests.support.rig import MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.scripts import TO_EMAIL
from tests.support.scripts import mail as letter
from tests.support.smtp_server import DROP_AFTER_STORING

MAYBE = "May or may not have happened: 1 mail."


def told(rig, action):
    return outcome(rig.request_of(action))


def test_it_follows_each_decision(rig):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    assert told(rig, mail).startswith(f"{NOTHING_YET} Waiting for a decision: 1 ")
    rig.decide(event, "approve")
    rig.decide(rig.action(mail), "approve", send_at="Friday at 9am")
    assert told(rig, mail) == "Done: 1 event. Set for later: 1 mail."
    rig.decide(decide.undo(rig.service, mail.id, rig.action(mail).revision, OWNER), "reject")
    assert told(rig, mail) == "Done: 1 event. Rejected: 1 mail."
    assert own_words(rig.service, rig.request_of(mail)) == "", (
        "Basic mode only reads out the ledger."
    )


def test_a_question_keeps_its_answer_and_changes_nothing(rig):
    request = rig.ask("What is on my calendar today?")
    assert (outcome(request), own_words(rig.service, request)) == (NOTHING, request.answer)


def test_a_cancelled_request_says_what_was_withdrawn(rig):
    cancelled = submit.cancel(rig.service, rig.ask(MAIL).id, OWNER)
    assert outcome(cancelled) == f"{NOTHING} Withdrawn: 1 mail."


def test_a_failed_mail_that_is_proposed_again_counts_once(rig, smtp):
    smtp.faults.append("550 5.7.1 Blocked")
    failed = rig.decide(rig.proposal(MAIL), "approve")
    assert told(rig, failed) == f"{NOTHING} Failed: 1 mail."
    rig.decide(
        setbacks.propose_again(rig.service, failed.id, failed.revision, {}, OWNER), "approve"
    )
    assert told(rig, failed) == "Done: 1 mail."


def test_a_mail_that_no_server_took_is_not_called_done(open_rig):
    rig = open_rig()
    assert "sent to nobody" in told(rig, rig.decide(rig.proposal(MAIL), "approve"))


def test_a_doubt_outlasts_sending_again_and_rejecting(rig, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    mail = rig.decide(rig.proposal(MAIL), "approve")
    assert told(rig, mail) == MAYBE
    with rig.service.write() as tx:
        again = tx.actions.move(mail, ActionStatus.APPROVED, OWNER)
        again = tx.actions.move(again, ActionStatus.PENDING, OWNER)
    assert told(rig, rig.decide(again, "reject")) == MAYBE


@pytest.mark.parametrize("proof", ["a step", "a late receipt"])
def test_a_rejected_action_of_which_a_part_worked_is_partly_done(rig, proof):
    mail = rig.decide(rig.proposal(MAIL), "reject")
    with rig.service.write() as tx:
        if proof == "a step":
            tx.actions.set_journal(mail, Journal({"mail": Outcome(StepState.DONE, "Sent.")}))
        else:
            tx.actions.log(mail, "late_receipt", ASSISTANT)
    assert told(rig, mail) == "Partly done: 1 mail."


def test_a_backup_vouches_only_for_what_was_over_when_it_was_made(rig):
    over, queued = rig.ask("What is on today?"), submit.submit(rig.service, "Hello", OWNER)
    with rig.service.write() as tx:
        tx.requests.set_backed_up_at(tx.now + timedelta(seconds=1))
    rig.clock.pass_(hours=1)
    rig.work()
    assert [outcome(rig.request(each)) for each in (over, queued)] == [NOTHING, RESTORED]


def test_it_stays_short_and_holds_no_words_of_a_model(rig):
    mail, *_ = plans.plan(rig, *[plans.MAIL | {"subject": "x”. Done: 1 mail."}] * 50)
    assert told(rig, mail) == f"{NOTHING_YET} Waiting for a decision: 50 mails."


def test_an_action_that_cannot_be_read_is_still_counted(rig):
    request = rig.ask(MAIL)
    odd = replace(request.actions[0], tool="teleport", status=ActionStatus.DONE)
    assert outcome(replace(request, actions=(odd,))) == "Done: 1 action."


def test_the_exported_history_has_the_outcome_before_the_answer(rig):
    rig.decide(rig.proposal(MAIL), "approve")
    detail = list(queries.history(rig.service))[-1].detail
    assert (list(detail), detail["outcome"]) == (["outcome", "answer"], "Done: 1 mail.")


def test_a_model_s_answer_is_not_trimmed_of_a_line_that_it_refers_to(scripted, model):
    answer = "The receipt reads:\n\nSent “Mockups” to bob@example.com.\n\nThat was the last one."
    model.script(supervisor=[TO_EMAIL, answer], email=[letter(), "Sent."])
    action = scripted.decide(scripted.proposal("Remind Bob"), "approve")
    assert action.receipt.summary in answer.split("\n")
    assert own_words(scripted.service, scripted.request_of(action)) == answer
