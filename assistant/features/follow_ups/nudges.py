"""A follow-up's nudge: a request that code answers, with a reply that waits for the person."""

from dataclasses import replace

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.dates import describe_time
from assistant.features.follow_ups.store import FOLLOW_UP, Status, Watch
from assistant.ledger.database import Transaction
from assistant.ledger.records import (
    ASSISTANT,
    Action,
    ActionStatus,
    Actor,
    Caution,
    Effect,
    RequestStatus,
)
from assistant.service import Service
from assistant.service.decisions import review
from assistant.service.reading import queries


def draft(service: Service, watch: Watch) -> Effect:
    """It reads mail, so call it outside a transaction."""
    args = {"message_id": watch.message_id, "to": list(watch.awaiting), "body": watch.nudge}
    _, effect = review.look(service, ReplyToEmail.resolve(args, service.now()))
    doubts = (Caution("follow_up", doubt) for doubt in watch.doubts)
    return replace(effect, warnings=(*effect.warnings, *doubts))


def propose(service: Service, tx: Transaction, watch: Watch, effect: Effect) -> Watch:
    """The request is done at once. No graph waits for its card, so no decision calls a model."""
    who, deadline = " or ".join(watch.awaiting), describe_time(service.local(watch.deadline))
    text = f"Follow up on “{watch.subject}”: no answer from {who} was found by {deadline}."
    request = tx.requests.add(tx.threads.add(FOLLOW_UP.name, private=True), text, FOLLOW_UP, None)
    action = tx.actions.add(request, ReplyToEmail.tool, effect)
    service.on_proposed(tx, action)
    answer = "The nudge is drafted as you worded it. Its card shows where it stands."
    tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=answer)
    return replace(watch, status=Status.NUDGING, nudge_request_id=request.id)


def of(tx: Transaction, watch: Watch) -> Action | None:
    """None before the deadline, and once its request has left the history."""
    found = tx.actions.of_requests(watch.nudge_request_id) if watch.nudge_request_id else []
    return found[-1] if found else None


def with_outcome(service: Service, tx: Transaction, watch: Watch) -> Watch:
    """The follow-up, ended if its nudge has."""
    if watch.status is not Status.NUDGING:
        return watch
    if not (nudge := of(tx, watch)):
        return watch.ended(Status.DROPPED, "Its nudge is no longer in the history.", tx.now)
    if not nudge.status.ended:
        return watch
    status = Status.NUDGED if nudge.journal.any_worked else Status.DROPPED
    return watch.ended(status, queries.summary(service, nudge), nudge.updated_at)


def withdraw(tx: Transaction, watch: Watch, by: Actor, reason: str) -> bool:
    """False if a nudge is being sent, or may have been."""
    if nudge := of(tx, watch):
        nudge = tx.actions.stop(nudge)
        if not (nudge.status is ActionStatus.PENDING or nudge.can_be_undone):
            return False
        tx.actions.move(nudge, ActionStatus.WITHDRAWN, by, message=reason)
    return True
