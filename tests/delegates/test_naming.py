"""A card names whoever has had a hand in it, on the pages and in the terminal."""

from assistant.service.decisions import decide, setbacks, settling
from assistant.service.reading import people
from countersign.cli import terminal
from tests.support import plans
from tests.support.delegation import add_delegate, decide_as
from tests.support.rig import OWNER
from tests.support.smtp_server import DROP_AFTER_STORING


def named(rig, card):
    lines = terminal.card(rig.service, rig.action(card)).splitlines()
    return [each.strip() for each in lines if " by: " in each]


def test_a_new_time_and_changes_to_another_try_are_a_delegates_edits(rig, smtp):
    pat, (timed, failing) = add_delegate(rig), (plans.plan(rig, plans.MAIL)[0] for _ in range(2))
    decide_as(rig, pat, timed, "save", send_at="2027-02-01T09:00")
    smtp.refuse["bob@example.com"] = "550 No"
    failed = rig.decide(failing, "approve")
    again = setbacks.propose_again(rig.service, failed.id, failed.revision, {"body": "Pay"}, pat)
    failed = rig.decide(again, "approve")
    third = setbacks.propose_again(rig.service, failed.id, failed.revision, {}, OWNER)
    for card in (timed, again, third):
        assert people.of_request(rig.service, card.request_id).editors.get(card.id) == [pat]
        assert named(rig, card) == ["Edited by: Pat"]


def test_only_the_decision_that_stands_is_named(rig, smtp):
    pat, kim = add_delegate(rig), add_delegate(rig, "Kim")
    undone, resent, confirmed = (plans.plan(rig, plans.MAIL)[0] for _ in range(3))
    decide.undo(rig.service, undone.id, decide_as(rig, pat, undone).revision, pat)
    decide_as(rig, kim, undone, "reject")
    assert named(rig, undone) == ["Rejected by: Kim"]

    for card, outcome in ((confirmed, "done"), (resent, "retry")):
        smtp.faults.append(DROP_AFTER_STORING)
        decide_as(rig, pat, card)
        rig.work()
        settling.settle(rig.service, card.id, outcome, rig.action(card).revision, kim)
    assert named(rig, confirmed) + named(rig, resent) == ["Approved by: Pat", "Approved by: Kim"]
