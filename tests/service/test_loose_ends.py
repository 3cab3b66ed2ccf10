"""Mail that outlives its card's first decision, and rules after the person has stepped in."""

from assistant.service.decisions import decide, plans, setbacks, settling
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.requests import submit
from tests.support import plans as planned
from tests.support.model_server import call
from tests.support.rig import MAIL, MAIN_JOB, OWNER, by_tool, codes
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.smtp_server import DROP_AFTER_STORING


def test_no_rule_sends_a_rewording_of_what_the_person_rejected(scripted, model, smtp):
    add_rule(scripted, "mail", addresses="bob@example.com")
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL]],
        calendar=[event(), "No."],
        email=[mail(), mail(body="See you on Tuesday.")],
    )
    request = scripted.ask(MAIN_JOB)
    plans.reject_all(scripted.service, planned.seen(*request.actions), OWNER, "It is off")
    scripted.work()
    reworded = scripted.request(request).actions[-1]
    assert (reworded.status, codes(reworded), smtp.mails) == ("pending", ["plan_changed"], [])


def test_no_rule_sends_a_mail_while_a_question_is_open(scripted, model, smtp):
    add_rule(scripted, "mail", addresses="bob@example.com")
    question = call("ask_user", question="Which day?")
    model.script(supervisor=[[TO_CALENDAR, TO_EMAIL]], calendar=[question], email=[mail()])
    assert [action.status for action in scripted.ask(MAIN_JOB).actions] == ["pending"] * 2


def test_a_block_invites_no_other_try_and_no_rule_approves_one(scripted, model):
    add_rule(scripted, "events", name="Alone")
    add_rule(scripted, "block", name="Not Bob", addresses="bob@example.com")
    model.script(supervisor=[TO_CALENDAR], calendar=[event(), event(attendees=[])])
    assert [action.status for action in scripted.ask(MAIN_JOB).actions] == ["rejected", "pending"]
    assert "new version" not in model.last("calendar")


def test_cancelling_withdraws_mail_set_for_later_though_the_request_is_done(rig, smtp, clock):
    action = rig.decide(rig.proposal(MAIL), "approve", send_at="tomorrow at 9am")
    assert submit.cancel(rig.service, action.request_id, OWNER).status == "done"
    clock.pass_(days=2)
    rig.work()
    assert (rig.action(action).status, smtp.mails) == ("withdrawn", [])


def test_a_mail_that_outlasts_a_follow_up_is_warned_of_its_withdrawn_event(rig):
    request = rig.ask(MAIN_JOB)
    letter = rig.decide(by_tool(request)[1], "approve", send_at="tomorrow at 9am")
    decide.undo(rig.service, letter.id, letter.revision, OWNER)
    rig.ask("Show my agenda", request.thread_id)
    assert "plan_changed" in codes(rig.action(letter))


def test_a_second_try_is_warned_of_an_event_rejected_since_the_first(rig, smtp):
    tries = []
    for fault in ("550 No", DROP_AFTER_STORING):
        booking, letter = by_tool(rig.ask(MAIN_JOB))
        smtp.faults.append(fault)
        tries.append(rig.decide(letter, "approve"))
        rig.decide(rig.action(booking), "reject")
    failed, unknown = tries
    for card in (
        setbacks.propose_again(rig.service, failed.id, failed.revision, {}, OWNER),
        settling.settle(rig.service, unknown.id, "retry", unknown.revision, OWNER),
    ):
        assert (card.status, "plan_changed" in codes(card)) == ("pending", True)


def test_deciding_one_card_does_not_expire_the_other(rig, clock):
    first, second = planned.plan(rig, planned.MAIL, {**planned.MAIL, "to": ["ann@example.com"]})
    clock.pass_(days=6)
    second = decide.undo(rig.service, second.id, rig.record(second, "approve").revision, OWNER)
    clock.pass_(days=2)
    rig.record(second, "approve")
    remind_and_expire(rig.service)
    assert rig.action(first).status == "pending"
