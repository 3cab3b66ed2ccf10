"""Taking back a draft that is no longer wanted."""

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.features.triage import allowance, entries
from assistant.features.triage.entries import Entry, Stage
from assistant.ledger.database import Transaction
from assistant.ledger.origins import TRIAGE
from assistant.ledger.records import Action, ActionStatus, Actor, RequestStatus, Role
from assistant.service import Service


def withdraw(tx: Transaction, entry: Entry, reason: str, by: Actor) -> None:
    """An approved draft goes too. Once the reply has left, the rest of its request stands."""
    found = tx.requests.named([entry.request_id or ""])
    actions = tx.actions.of_requests(entry.request_id or "")
    if any(map(_has_left, actions)):
        entries.update(tx, entry, stage=Stage.DRAFTED, note="")
        return
    if any(action.status is ActionStatus.RUNNING for action in actions):
        entries.update(tx, entry, stage=Stage.TO_WITHDRAW, note=reason)
        return
    unstarted = [a for a in actions if a.status is ActionStatus.PENDING or a.can_be_undone]
    # With the events last, no mail is left for their withdrawal to send back.
    for action in sorted(unstarted, key=lambda action: action.role is Role.EVENT):
        tx.actions.move(tx.actions.get(action.id), ActionStatus.WITHDRAWN, by, message=reason)
    for request in found:
        allowance.charge(tx, entries.get(tx, entry.message_id))
        if request.status not in (RequestStatus.DONE, RequestStatus.CANCELLED):
            tx.requests.end(request.id, RequestStatus.CANCELLED, by)
            tx.threads.mark(request.thread_id)
    note = f"The draft was withdrawn. {reason}" if unstarted else entry.note
    entries.update(tx, entry, stage=Stage.DONE, note=note)


def finish(service: Service) -> None:
    """What was running may have come back to the owner instead of leaving."""
    with service.ledger.read() as tx:
        if not entries.count(tx, entries.at(Stage.TO_WITHDRAW)):
            return
    with service.write() as tx:
        for entry in entries.oldest(tx, entries.at(Stage.TO_WITHDRAW)):
            withdraw(tx, entry, entry.note, TRIAGE)


def _has_left(action: Action) -> bool:
    in_doubt = action.status is ActionStatus.UNKNOWN
    return action.tool == ReplyToEmail.tool and (action.begun or in_doubt)
