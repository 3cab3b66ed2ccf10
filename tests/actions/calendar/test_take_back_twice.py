"""Taking back a plan that has changed one event more than once."""

import pytest

from assistant.service.decisions import reversing
from tests.actions.calendar.test_take_back import (
    ALL,
    BOB,
    CANCEL,
    CREATE,
    LUNCH,
    ONCE,
    SERIES,
    UPDATE,
    act,
    shown,
)
from tests.service.test_reversing import approve_all
from tests.support.rig import OWNER

MOVE, RENAME = (UPDATE, {"start_time": "3pm"}), (UPDATE, {"title": "Audit"})


def in_turn(desk, *calls):
    """Carries the calls out within one request, and returns its id."""
    action = None
    for call in calls:
        action = act(desk, *call, beside=action)
        assert action.status == "done"
    return action.request_id


@pytest.mark.parametrize(
    ("parts", "calls"),
    [
        ([], [(CREATE, LUNCH | {"attendees": [BOB]}), MOVE]),
        (ONCE, [MOVE, RENAME, (CANCEL, {})]),
        (SERIES, [(UPDATE, {"title": "Audit"} | ALL), (CANCEL, {}), MOVE]),
    ],
)
def test_all_of_it_goes_back_in_one_approval(desk, parts, calls):
    if parts:
        desk.add(*parts)
    before = shown(desk)
    made = reversing.reverse_plan(desk.rig.service, in_turn(desk, *calls), OWNER)

    assert (made.final, "Order" in desk.card(made.cards[-1])) == ([], True)
    assert (approve_all(desk.rig, made.cards), shown(desk)) == (["done"] * len(calls), before)


@pytest.mark.parametrize(("decision", "status"), [("approve", "done"), ("reject", "failed")])
def test_the_earlier_change_waits_for_the_later_one_and_never_overwrites_it(desk, decision, status):
    desk.add(*ONCE)
    rig, request_id = desk.rig, in_turn(desk, MOVE, RENAME)
    later, earlier = reversing.reverse_plan(rig.service, request_id, OWNER).cards
    assert rig.decide(earlier, "edit", args={"note": "Sorry."}).status == "approved"
    assert act(desk, CREATE, LUNCH).status == "done"  # the waiting card holds up no other

    rig.decide(later, decision)
    if decision == "reject":  # which has sent the other card back
        rig.decide(rig.action(earlier), "approve")
    assert rig.action(earlier).status == status
    assert ("01-12 10:00-11:00" in desk.times()) == (status == "done")
