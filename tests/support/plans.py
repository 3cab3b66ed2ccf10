"""Plans made without a graph."""

from assistant.actions.kind import KINDS
from assistant.ledger.records import RequestStatus
from assistant.service.decisions import review
from tests.support.rig import OWNER

EVENT = {
    "tool": "create_calendar_event",
    "title": "Review",
    "start_time": "2027-01-12 14:00",
    "end_time": "2027-01-12 15:00",
    "attendees": ["bob@example.com"],
}
MAIL = {"tool": "send_email", "to": ["bob@example.com"], "subject": "Agenda", "body": "See you."}
QUESTION = {"tool": "ask_user", "question": "Which room?"}


def kind_of(rig, call):
    args = {name: value for name, value in call.items() if name != "tool"}
    return review.look(rig.service, KINDS[call["tool"]].resolve(args, rig.service.now()))


def ended_request(tx):
    """A new request, which has failed so that no worker takes it up."""
    request = tx.requests.add(tx.threads.add(OWNER.name), "Arrange it", OWNER, None)
    tx.requests.end(request.id, RequestStatus.FAILED, OWNER, error="The model is away.")
    return request


def plan(rig, *calls):
    """The pending actions of such a request."""
    looks = [kind_of(rig, call) for call in calls]
    with rig.service.write() as tx:
        request = ended_request(tx)
        return [
            tx.actions.add(request, kind.tool, effect, role=kind.role) for kind, effect in looks
        ]


def approved(rig, *calls):
    """The actions of such a plan, once each is approved and a worker has done what it can."""
    actions = plan(rig, *calls)
    for action in actions:
        rig.record(rig.action(action), "approve")
    rig.work()
    return [rig.action(each) for each in actions]


def seen(*actions):
    return {action.id: action.revision for action in actions}


def told(rig, action):
    """What the action's card says of its siblings."""
    warnings = rig.action(action).effect.warnings
    return " ".join(each.message for each in warnings if each.code == "plan_changed")
