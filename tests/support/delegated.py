"""Delegates who ask and decide in a Rig."""

import json

from assistant.ledger.records import Actor
from assistant.service.decisions.decide import Decision, decide
from assistant.service.delegates import managing
from assistant.service.requests.submit import submit
from tests.support.rig import OWNER

SUPERVISOR = "You are a personal assistant"  # with a mail grant, its tools do not tell it apart


class Helper:
    """What it returns is as the owner sees it."""

    def __init__(self, rig, name, *areas, **more):
        new = managing.NewDelegate(name, areas, **more)
        self.delegate, _ = managing.add(rig.service, new, OWNER)
        self.rig, self.actor = rig, Actor(name, "api")

    def submit(self, text, thread_id=None):
        return submit(self.rig.service, text, self.actor, thread_id)

    def ask(self, text, thread_id=None):
        request = self.submit(text, thread_id)
        self.rig.work()
        return self.rig.request(request)

    def record(self, action, decision_type, **details):
        decision = Decision(decision_type, self.rig.action(action).revision, **details)
        decide(self.rig.service, action.id, decision, self.actor)

    def decide(self, action, decision_type, **details):
        self.record(action, decision_type, **details)
        self.rig.work()
        return self.rig.action(action)

    def revoke(self):
        managing.revoke(self.rig.service, self.delegate.name, OWNER)


def heard(model):
    """All that any agent was sent, with its tools."""
    return json.dumps(model.received, ensure_ascii=False)
