"""A follow-up's nudge: a request that code answers, with a reply that waits for the person."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.accounts import NO_MAILBOX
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

_WARNING = "follow_up"


def draft(service: Service, watch: Watch, to: Sequence[str]) -> Effect:
    """It reads mail, so call it outside a transaction."""
    args = {"message_id": watch.message_id, "to": list(to), "body": watch.nudge}
    _, effect = review.look(service, ReplyToEmail.resolve(args, service.now()))
    return _with_warnings(service, watch, effect)


def propose(service: Service, tx: Transaction, watch: Watch, effect: Effect) -> Watch:
    """The request is done at once. No graph waits for its card, so no decision calls a model."""
    title = f"Nudge to {', '.join(effect.args['to'])}: {watch.subject}"
    request = tx.requests.add(tx.threads.add(FOLLOW_UP.name, private=True), title, FOLLOW_UP, None)
    # A later message retells this request as the owner's words, and a subject may be a stranger's.
    tx.requests.update(request.id, task="A follow-up reached its deadline, and drafted a nudge.")
    action = tx.actions.add(request, ReplyToEmail.tool, effect)
    service.on_proposed(tx, action)
    deadline = describe_time(service.local(watch.deadline))
    cause = "No answer had come" if service.accounts.sees_mail else "No mail could be seen"
    answer = f"{cause} by {deadline}, so the nudge was drafted as you worded it."
    tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=answer)
    return replace(watch, status=Status.NUDGING, nudge_request_id=request.id)


def of(tx: Transaction, watch: Watch) -> list[Action]:
    """Its nudge, and each card that proposed it again. None once they have left the history."""
    return tx.actions.of_requests(watch.nudge_request_id) if watch.nudge_request_id else []


def is_open(nudge: Action) -> bool:
    """A failure is open for as long as it waits in the queue."""
    return not nudge.status.ended or (nudge.needs_person and nudge.can_be_proposed_again)


def warn(service: Service, tx: Transaction, watch: Watch, nudge: Action) -> None:
    """Bring its card up to date. An approval covers no warning that the card did not show."""
    effect = _with_warnings(service, watch, nudge.effect)
    wanted, shown = set(effect.warnings), set(nudge.effect.warnings)
    if wanted - shown or (wanted != shown and nudge.status is ActionStatus.PENDING):
        nudge = tx.actions.stop(nudge)
        if nudge.status is ActionStatus.PENDING or nudge.can_be_undone:
            note = "There is something new to know before this goes. Look at it again."
            message = note if nudge.can_be_undone else None
            tx.actions.move(nudge, ActionStatus.PENDING, ASSISTANT, effect=effect, message=message)


def withdraw(tx: Transaction, nudge: Action | None, by: Actor, reason: str) -> bool:
    """False if it is being sent, or may have been.

    The reason reaches the model and counts as typed by the owner, so it must quote no mail.
    """
    if not nudge:
        return True
    if nudge.status.ended:
        tx.actions.dismiss(nudge, by)
        return True
    nudge = tx.actions.stop(nudge)
    if free := nudge.status is ActionStatus.PENDING or nudge.can_be_undone:
        tx.actions.move(nudge, ActionStatus.WITHDRAWN, by, message=reason)
    return free


def _with_warnings(service: Service, watch: Watch, effect: Effect) -> Effect:
    blind = [] if service.accounts.sees_mail else [f"The answer may have come. {NO_MAILBOX}"]
    others = [each for each in effect.warnings if each.code != _WARNING]
    ours = [Caution(_WARNING, words) for words in (*watch.doubts, *blind)]
    return replace(effect, warnings=(*others, *ours))
