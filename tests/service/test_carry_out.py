import pytest

from assistant.errors import Conflict
from assistant.service.decisions.settling import settle
from assistant.service.execution.claim import carry_out
from tests.support.rig import EVENT, MAIL, OWNER, codes
from tests.support.smtp_server import DROP_AFTER_STORING


def test_only_an_approved_action_is_carried_out_and_only_once(rig, smtp):
    action = rig.proposal(MAIL)
    carry_out(rig.service, action)
    assert smtp.mails == []
    approved = rig.record(action, "approve")
    carry_out(rig.service, approved)
    carry_out(rig.service, approved)
    rig.do_chores()
    assert (len(smtp.mails), [copy.delivery for copy in rig.sent()]) == (1, ["sent"])


def test_without_a_server_card_and_receipt_say_that_mail_is_not_delivered(open_rig):
    rig = open_rig()
    action = rig.proposal(MAIL)
    assert "kept locally and not delivered" in action.effect.warnings[0].message
    assert "kept locally and not delivered" in rig.decide(action, "approve").receipt.summary
    assert [(copy.subject, copy.delivery) for copy in rig.sent()] == [("Hi", "local")]


def test_a_mail_approved_as_kept_locally_is_not_sent_once_there_is_a_server(open_rig, smtp):
    action = open_rig().proposal(MAIL)
    rig = open_rig(smtp_url=smtp.url)
    action = rig.decide(action, "approve")
    assert (action.status, action.revision, codes(action), smtp.mails) == ("pending", 2, [], [])
    assert rig.decide(action, "approve").status == "done"


def test_a_changed_sender_needs_a_new_decision(rig, open_rig, smtp):
    action = rig.proposal(MAIL)
    action = open_rig(smtp_url=smtp.url, email="other@example.org").decide(action, "approve")
    assert (action.status, action.effect.terms["sender"]) == ("pending", "other@example.org")
    assert smtp.mails == []


def test_of_two_clashing_events_approved_together_the_second_comes_back(rig):
    first, second = rig.proposal(EVENT), rig.proposal("Book a call tomorrow at 2:30pm")
    rig.record(first, "approve")
    second = rig.decide(second, "approve")
    assert (second.status, codes(second)) == ("pending", ["clash"])
    assert [event.title for event in rig.events()] == ["Review"]


def test_the_receipt_names_who_got_the_mail_and_who_did_not(rig, smtp):
    smtp.refuse["gone@example.com"] = "550 No such user"
    others = {"cc": ["gone@example.com", "ann@example.com"]}
    action = rig.decide(rig.proposal(MAIL), "edit", args=others)
    assert action.status == "partial"
    assert action.receipt.summary == (
        "Sent “Hi” to bob@example.com, ann@example.com. "
        "Not sent to gone@example.com (550 No such user)."
    )


def test_a_permanent_refusal_fails_with_the_servers_words(rig, smtp):
    smtp.faults.append("554 Looks like spam")
    action = rig.decide(rig.proposal(MAIL), "approve")
    assert (action.status, rig.sent()) == ("failed", [])
    assert "554 Looks like spam" in action.receipt.summary


def test_a_passing_refusal_is_tried_again_later_with_the_same_message_id(rig, smtp, clock):
    smtp.faults.append("451 Greylisted")
    action = rig.decide(rig.proposal(MAIL), "approve")
    assert (action.status, action.message) == ("approved", "The server answered: 451 Greylisted")
    clock.pass_(seconds=2)
    rig.work()
    assert (rig.action(action).status, len(smtp.mails)) == ("done", 1)
    assert smtp.offered[0]["Message-ID"] == smtp.offered[1]["Message-ID"]


def test_trying_again_has_an_end(rig, smtp, clock):
    smtp.faults.extend(["451 Busy"] * 20)
    action = rig.decide(rig.proposal(MAIL), "approve")
    for _ in range(20):
        clock.pass_(minutes=5)
        rig.work()
    assert (rig.action(action).status, len(smtp.offered)) == ("failed", 10)


def test_a_line_dropped_after_the_mail_is_unknown_and_never_resent(rig, smtp, clock):
    smtp.faults.append(DROP_AFTER_STORING)
    request = rig.ask(MAIL)
    action = rig.decide(request.actions[0], "approve")
    clock.pass_(days=1)
    rig.work()
    assert (action.status, len(smtp.mails)) == ("unknown", 1)
    assert rig.request(request).answer.startswith("It is not known whether “Hi” was sent.")


@pytest.mark.parametrize(
    ("outcome", "status", "copies"),
    [("done", "done", 1), ("abandoned", "abandoned", 1), ("retry", "done", 2)],
)
def test_a_person_settles_an_unknown_mail_once(rig, smtp, outcome, status, copies):
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    settle(rig.service, action.id, outcome, action.revision, OWNER)
    rig.work()
    assert (rig.action(action).status, len(smtp.mails)) == (status, copies)
    with pytest.raises(Conflict):
        settle(rig.service, action.id, "retry", action.revision, OWNER)


def test_a_sent_mail_is_reported_as_sent_even_if_its_copy_cannot_be_filed(rig, smtp):
    (rig.home / "mail").write_text("in the way")
    action = rig.decide(rig.proposal(MAIL), "approve")
    assert (action.status, action.receipt.summary) == ("partial", "Sent “Hi” to bob@example.com.")
    assert action.receipt.steps[-1].startswith("Could not file a copy")


def test_a_calendar_that_cannot_be_written_fails_the_event(rig):
    action = rig.proposal(EVENT)
    (rig.home / "calendar").write_text("in the way")
    action = rig.decide(action, "approve")
    assert action.status == "failed"
    assert str(rig.home / "calendar") in action.receipt.summary
