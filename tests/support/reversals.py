"""Taking back what a rig has done."""

import pytest

from assistant.actions.kind import Irreversible
from assistant.service.decisions import reversing
from tests.support.rig import OWNER


def reverse(rig, action, by=OWNER):
    return reversing.reverse(rig.service, action.id, rig.action(action).revision, by)


def take_back(rig, action):
    card = rig.decide(reverse(rig, action), "approve")
    assert card.status == "done", (card.receipt, card.message, card.effect.warnings)
    return card


def why_not(rig, action, by=OWNER):
    before = rig.rows("actions")
    with pytest.raises(Irreversible) as caught:
        reverse(rig, action, by)
    assert rig.rows("actions") == before
    return str(caught.value)
