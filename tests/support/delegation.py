"""Delegates, made as the owner would, and their decisions."""

from assistant.ledger.records import Actor
from assistant.service.decisions.decide import Decision, decide
from assistant.service.delegates import managing
from assistant.service.delegates.managing import NewDelegate
from tests.support.rig import OWNER


def add_delegate(rig, name="Pat", decide=("calendar", "mail"), **fields):
    """Returns the actor as whom they decide."""
    delegate, _ = managing.add(rig.service, NewDelegate(name, decide, **fields), OWNER)
    return Actor(delegate.name, "api")


def decide_as(rig, by, action, decision_type="approve", **details):
    """On the card as it is now. No worker runs yet."""
    decision = Decision(decision_type, rig.action(action).revision, **details)
    return decide(rig.service, action.id, decision, by)
