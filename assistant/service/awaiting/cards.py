"""Cards that code proposes while an answer is awaited, such as a nudge. No model has a part."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.actions import kind_of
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

WARNING = "follow_up"  # the code of what has come in the mail, and stays on a card through edits


def propose(
    service: Service,
    tx: Transaction,
    by: Actor,
    tool: str,
    effect: Effect,
    *,
    title: str,
    task: str,
    answer: str,
    key: str | None = None,
) -> str:
    """The id of its request, which is done at once, so that no decision calls a model.

    A later message retells the `task` as the owner's words, so it must quote no mail.
    """
    request = tx.requests.add(tx.threads.add(by.name, private=True), title, by, key)
    tx.requests.update(request.id, task=task)
    service.on_proposed(tx, tx.actions.add(request, tool, effect, role=kind_of(tool).role))
    tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=answer)
    return request.id


def of(tx: Transaction, request_id: str | None) -> list[Action]:
    """Its card, and each one that proposed it again. None once they have left the history."""
    return tx.actions.of_requests(request_id) if request_id else []


def is_open(card: Action) -> bool:
    """A failure is open for as long as it waits in the queue."""
    return not card.status.ended or (card.needs_person and card.can_be_proposed_again)


def with_warnings(effect: Effect, warnings: Sequence[str]) -> Effect:
    others = [each for each in effect.warnings if each.code != WARNING]
    return replace(effect, warnings=(*others, *(Caution(WARNING, words) for words in warnings)))


def warn(tx: Transaction, card: Action, warnings: Sequence[str]) -> None:
    """Bring it up to date. An approval covers no warning that the card did not show."""
    effect = with_warnings(card.effect, warnings)
    wanted, shown = set(effect.warnings), set(card.effect.warnings)
    if wanted - shown or (wanted != shown and card.status is ActionStatus.PENDING):
        card = tx.actions.stop(card)
        if card.status is ActionStatus.PENDING or card.can_be_undone:
            note = "There is something new to know before this goes. Look at it again."
            message = note if card.can_be_undone else None
            tx.actions.move(card, ActionStatus.PENDING, ASSISTANT, effect=effect, message=message)


def withdraw(tx: Transaction, card: Action | None, by: Actor, reason: str) -> bool:
    """False if it is being carried out, or may have been.

    The reason reaches the model and counts as typed by the owner, so it must quote no mail.
    """
    if not card:
        return True
    if card.status.ended:
        tx.actions.dismiss(card, by)
        return True
    card = tx.actions.stop(card)
    if free := card.status is ActionStatus.PENDING or card.can_be_undone:
        tx.actions.move(card, ActionStatus.WITHDRAWN, by, message=reason)
    return free
