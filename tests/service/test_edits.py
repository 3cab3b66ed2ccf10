"""Saving an edit, and what is said of one that will not do."""

import pytest

from assistant.features.rules import applying
from tests.support.plans import EVENT, MAIL, QUESTION, plan, told
from tests.support.rig import at_fault, refused
from tests.support.rules_and_tokens import add_rule


def test_a_saved_edit_does_nothing_until_its_own_revision_is_approved(rig, smtp):
    [mail] = plan(rig, MAIL)
    saved = rig.decide(mail, "save", args={"subject": "New"})
    assert (saved.status, saved.effect.args["subject"], smtp.mails) == ("pending", "New", [])
    with refused("stale_revision"):
        rig.record(mail, "approve")
    rig.decide(saved, "approve")
    assert [sent["Subject"] for sent in smtp.mails] == ["New"]


def test_saving_no_change_leaves_no_trace(rig):
    [mail] = plan(rig, MAIL)
    before = rig.history()
    assert rig.record(mail, "save", args={"subject": "Agenda"}).revision == 1
    assert rig.history() == before


def test_the_history_tells_a_saved_edit_from_a_card_that_came_back(rig):
    event, mail = plan(rig, EVENT, MAIL)
    rig.record(event, "save", args={"start_time": "10:00"})
    assert "was changed" in told(rig, mail)
    last = {entry.action_id: entry.event for entry in rig.history()}
    assert (last[event.id], last[mail.id]) == ("action.edited", "action.pending")


@pytest.mark.parametrize(
    ("changes", "status"),
    [({}, "approved"), ({"subject": "New"}, "pending"), ({"send_at": "Friday 9am"}, "pending")],
)
def test_no_rule_approves_a_card_that_was_edited(rig, changes, status):
    add_rule(rig, "mail", addresses="bob@example.com")
    [mail] = plan(rig, MAIL)
    covered = applying.gather(rig.service, mail.request_id, ())
    rig.record(mail, "save", args=changes)
    with rig.service.write() as tx:
        applying.approve_covered(rig.service, tx, tx.requests.get(mail.request_id), covered)
    assert rig.action(mail).status == status


def test_a_question_cannot_be_saved(rig):
    [question] = plan(rig, QUESTION)
    with at_fault("type"):
        rig.record(question, "save", args={"question": "Which day?"})


@pytest.mark.parametrize(
    ("call", "changes"),
    [
        (MAIL, {"to": "nobody", "subject": "a\nb", "send_at": "yesterday at 9am"}),
        (MAIL, {"cc": "x@", "send_at": 9}),
        (EVENT, {"title": "", "end_time": "2027-01-12 13:00", "attendees": "nobody"}),
        (EVENT, {"start_time": "soon", "end_time": "whenever"}),
        (EVENT, {"title": "", "repeat": "FREQ=WEEKLY;BYDAY=FR"}),
    ],
)
def test_every_fault_of_an_edit_is_named_at_once(rig, call, changes):
    [action] = plan(rig, call)
    with at_fault(*changes):
        rig.record(action, "edit", args=changes)
    assert rig.action(action).revision == 1


def test_an_end_is_not_judged_against_a_start_that_was_to_be_replaced(rig):
    [event] = plan(rig, EVENT)
    with at_fault("start_time"):
        rig.record(event, "edit", args={"start_time": "soon", "end_time": "2027-01-08 10:00"})


def test_everyone_who_is_unknown_is_named(rig):
    [mail] = plan(rig, MAIL)
    with at_fault("to") as caught:
        rig.record(mail, "edit", args={"to": "Xavier, bob@example.com, Yvonne"})
    assert all(name in str(caught.value) for name in ("Xavier", "Yvonne"))
