"""The rule that records guests' replies, and nothing else."""

import pytest

from assistant.features.rules import service as rules
from assistant.features.rules.recording import record_replies
from assistant.service.decisions import decide
from assistant.service.reading import queries
from tests.support.calendar_mails import BOB, cancellation, counter, reply, request, version
from tests.support.inbox import deliver
from tests.support.meetings import ANNS, MINE, desk, open_desk  # noqa: F401
from tests.support.rig import OWNER
from tests.support.rules_and_tokens import add_rule

CY = "cy@example.com"


def run(desk):
    record_replies(desk.rig.service)
    desk.rig.work()
    assert queries.waiting_count(desk.rig.service) == 0
    return dict(desk.events()[0].answers)


def test_replies_to_one_event_are_recorded_in_turn_and_mail_nobody(desk, smtp):
    desk.add(version(*MINE))
    deliver(desk.rig, reply()), deliver(desk.rig, reply("ACCEPTED", guest=CY))
    assert run(desk) == {BOB: "accepted", CY: "declined"}
    assert desk.rig.rows("actions") == 0

    add_rule(desk.rig, "replies")
    run(desk), run(desk)
    assert run(desk) == {BOB: "declined", CY: "accepted"}
    approvals = [it.by.name for it in desk.rig.history() if it.event == "action.approved"]
    assert approvals == ["Usual", "Usual"]
    assert not smtp.mails

    rules.revoke(desk.rig.service, "Usual", OWNER)
    assert add_rule(desk.rig, "replies").name == "Usual"


def test_no_other_mail_makes_a_card(desk):
    desk.add(version(*MINE))
    desk.add(version(*ANNS, uid="hers"), name="hers")
    add_rule(desk.rig, "replies")
    for message in (
        *(
            request(uid="new"),
            request(uid="hers", sequence=1),
            cancellation(uid="hers", sequence=2),
        ),
        *(counter(), reply(guest="eve@evil.example"), reply(sender="eve@evil.example")),
        reply(sender="calendar-notification@google.com"),
    ):
        deliver(desk.rig, message)
    run(desk)
    assert desk.rig.rows("actions") == 0


@pytest.mark.parametrize(
    ("limits", "blocked", "recorded"),
    [({"daily_cap": "1"}, False, 1), ({"addresses": CY}, False, 1), ({}, True, 0)],
)
def test_what_the_rule_would_not_approve_makes_no_card(desk, limits, blocked, recorded):
    desk.add(version(*MINE))
    add_rule(desk.rig, "replies", **limits)
    if blocked:
        add_rule(desk.rig, "block", "Never", tools=["apply_calendar_mail"])
    deliver(desk.rig, reply()), deliver(desk.rig, reply("ACCEPTED", guest=CY))
    run(desk), run(desk)
    assert desk.rig.rows("actions") == recorded


def test_a_reply_that_the_owner_took_back_is_not_recorded_again(open_desk):
    desk = open_desk(undo_seconds=30)
    desk.add(version(*MINE))
    add_rule(desk.rig, "replies")
    deliver(desk.rig, reply())
    record_replies(desk.rig.service)
    [action] = decide.undoable(desk.rig.service)
    desk.rig.decide(decide.undo(desk.rig.service, action.id, action.revision, OWNER), "reject")
    assert run(desk)[BOB] == "accepted"
    assert desk.rig.rows("actions") == 1


def test_asked_for_a_cancellation_the_rule_leaves_it_to_the_owner(desk):
    desk.add(version(*ANNS))
    add_rule(desk.rig, "replies")
    message_id = deliver(desk.rig, cancellation())
    assert desk.propose("apply_calendar_mail", message_id=message_id).status == "pending"
