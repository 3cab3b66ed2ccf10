import pytest

from assistant.actions.kind import KINDS, agents_kinds
from assistant.features.rules.matching import Condition, Proposal, RuleType, blockable

LISTED = ("bob@example.com", "example.net")


@pytest.mark.parametrize(
    ("recipients", "approved", "blocked"),
    [
        (["Bob@Example.com", "ann@example.net"], True, True),
        (["bob@example.com", "eve@example.com"], False, True),
        (["bob+lists@example.com"], False, True),
        (["ann@mail.example.net"], False, True),
        (["ann@notexample.net"], False, False),
        (["example.net@example.com"], False, False),
        ([], False, False),
    ],
)
def test_a_list_is_read_narrowly_to_approve_and_widely_to_block(recipients, approved, blocked):
    mail = Proposal("act_1", "send_email", tuple(recipients))
    assert Condition(RuleType.MAIL, LISTED).covers(mail) == approved
    assert Condition(RuleType.BLOCK, LISTED).covers(mail) == blocked


@pytest.mark.parametrize(
    ("condition", "tool", "recipients"),
    [
        (Condition(RuleType.EVENTS), "create_calendar_event", ("bob@example.com",)),
        (Condition(RuleType.EVENTS), "cancel_calendar_event", ()),
        (Condition(RuleType.MAIL, LISTED), "create_calendar_event", ("bob@example.com",)),
        (Condition(RuleType.BLOCK, LISTED, tools=("forward_email",)), "send_email", LISTED[:1]),
    ],
)
def test_a_condition_keeps_to_its_kind_of_action(condition, tool, recipients):
    assert not condition.covers(Proposal("act_1", tool, recipients))


def test_a_stored_rule_approves_the_kinds_that_it_was_made_for():
    assert {tool: kind.category for tool, kind in KINDS.items() if kind.category} == {
        "create_calendar_event": RuleType.EVENTS,
        "file_email": RuleType.FILING,
        "apply_calendar_mail": RuleType.REPLIES,
        **dict.fromkeys(["send_email", "reply_to_email", "forward_email"], RuleType.MAIL),
    }


def test_every_kind_but_a_question_can_be_blocked():
    assert set(agents_kinds()) - set(blockable()) == {"ask_user"}
