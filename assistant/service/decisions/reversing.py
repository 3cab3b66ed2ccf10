"""Taking back what is finished. The reverse is a new card, and no model has a part in it.

A button's cards get a request and a thread of their own. Within the original's request they would
change its outcome and fall under its plan's rules, and within its thread they would end a turn
that still waits there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistant.actions import load
from assistant.actions.kind import Irreversible, Kind
from assistant.errors import Conflict, Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import (
    ASSISTANT,
    Action,
    ActionStatus,
    Actor,
    Effect,
    Request,
    RequestStatus,
    Reversal,
    Role,
)
from assistant.service import Service
from assistant.service.decisions import decide, needed_accounts, review
from assistant.service.reading import queries

# A later message retells the request as the owner's words, and its title may be a stranger's.
_TASK = "Take back what an earlier request did."
_ANSWER = "Countersign made this itself, with no model."
_FINISHED = (ActionStatus.DONE, ActionStatus.PARTIAL)


@dataclass(frozen=True)
class Reverse:
    """The card that would take an action back. It is not stored yet."""

    original: Action
    kind: Kind
    effect: Effect


@dataclass(frozen=True)
class Final:
    """A part of a plan that has happened, and cannot be taken back."""

    action: Action
    reason: str


@dataclass(frozen=True)
class PlanReverse:
    cards: Sequence[Action]  # in the order in which they will be carried out
    final: Sequence[Final]


def reverse(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """The card that takes a finished action back. Asking again finds the one that is open."""
    service = service.whole
    with service.ledger.read() as tx:
        action = tx.actions.get(action_id)
        decide.checked(action, revision, action.status)
        card = open_card(tx, action)
    if card is None:
        prepared = prepare(service, action)
        with service.write() as tx:
            [card] = _in_own_request(service, tx, [prepared], action.effect.headline, by)
    return queries.as_of_now(service, card)


def reverse_plan(service: Service, request_id: str, by: Actor) -> PlanReverse:
    """A card for each part that can be taken back. Raises Irreversible if there is none."""
    service = service.whole
    with service.ledger.read() as tx:
        request = tx.requests.get(request_id)
        plan = tx.actions.of_requests(request_id)
        waiting = [card for each in plan if (card := open_card(tx, each))]
    prepared, final = prepare_plan(service, plan)
    if not (prepared or waiting):
        reasons = " ".join(map(in_words, final)) or "Nothing of it has been carried out."
        raise Irreversible(f"No part of this can be taken back. {reasons}")
    with service.write() as tx:
        cards = _in_own_request(service, tx, prepared, request.text, by, final)
    return PlanReverse([queries.as_of_now(service, it) for it in (*waiting, *cards)], final)


def obstacle(service: Service, action: Action) -> str:
    """Why it cannot be taken back, or "" if that can be asked for. It asks no account."""
    if action.status not in _FINISHED:
        return _unfinished(action)
    if action.reversal and action.taken_back:
        return f"This has been {action.reversal.label.lower()} already."
    if action.reverses:
        return "This took something back. To have that again, ask for it anew."
    return load(action, service.now()).irreversible(action)


def has_happened(action: Action) -> bool:
    """Whether there is or may be anything to take back."""
    went = action.status in (*_FINISHED, ActionStatus.UNKNOWN, ActionStatus.ABANDONED)
    return action.role is not Role.QUESTION and (went or action.begun)


def open_card(tx: Transaction, action: Action) -> Action | None:
    """The card that is to take it back, while that has not ended."""
    asked = action.reversal is Reversal.ASKED and action.reversed_by
    return tx.actions.get(asked) if asked else None


def prepare(service: Service, action: Action) -> Reverse:
    """Raises Irreversible with the reason. It reads the accounts: call it outside a transaction."""
    service, now = service.whole, service.now()
    if cause := obstacle(service, action) or needed_accounts.cause(service.accounts, action.effect):
        raise Irreversible(cause)
    with service.ledger.read() as tx:
        _check_rest_is_settled(tx, action)
    try:
        kind, effect = review.look(
            service, load(action, now).reverse(action, now, service.accounts)
        )
    except Invalid as invalid:
        raise Irreversible(" ".join(invalid.fields.values())) from None
    except NotFound as missing:
        raise Irreversible(str(missing)) from None
    return Reverse(action, kind, effect)


def prepare_plan(service: Service, plan: Sequence[Action]) -> tuple[list[Reverse], list[Final]]:
    """What was done last is taken back first. Parts that have an open card are left out."""
    prepared, final = [], []
    happened = [it for it in plan if has_happened(it) and it.reversal is not Reversal.ASKED]
    for action in sorted(happened, key=lambda it: (it.updated_at, it.seq), reverse=True):
        try:
            prepared.append(prepare(service, action))
        except Irreversible as refusal:
            final.append(Final(action, str(refusal)))
    return prepared, final[::-1]


def add(
    service: Service, tx: Transaction, request: Request, prepared: Reverse, by: Actor
) -> Action:
    """Store it as a card of this request, unless the action has an open one: that is returned."""
    original, kind, effect = tx.actions.get(prepared.original.id), prepared.kind, prepared.effect
    if card := open_card(tx, original):
        return card
    if cause := obstacle(service, original):
        raise Irreversible(cause)
    if (original.status, original.journal) != (prepared.original.status, prepared.original.journal):
        raise Conflict("This action has just changed. Look at it again.", code="stale_revision")
    _check_rest_is_settled(tx, original)
    cautions = kind.check(tx, request, service.accounts)
    effect = replace(effect, warnings=(*effect.warnings, *cautions))
    card = tx.actions.add(request, kind.tool, effect, by, role=kind.role, reverses=original.id)
    return service.on_proposed(tx, card)


def in_words(final: Final) -> str:
    return f"{final.action.effect.headline or final.action.tool}: {final.reason}"


def _in_own_request(
    service: Service,
    tx: Transaction,
    prepared: Sequence[Reverse],
    title: str,
    by: Actor,
    final: Sequence[Final] = (),
) -> list[Action]:
    """The request is done at once, so that no decision calls a model."""
    waiting = [open_card(tx, tx.actions.get(each.original.id)) for each in prepared]
    if all(waiting):  # someone else has just asked for the same
        return [card for card in waiting if card]
    thread_id = tx.threads.add(by.name, private=True)
    request = tx.requests.add(thread_id, f"Take back: {title}", by, None)
    tx.requests.update(request.id, task=_TASK)
    cards = [add(service, tx, request, each, by) for each in prepared]
    left = ["These parts cannot be taken back:", *(f"- {in_words(it)}" for it in final)]
    answer = "\n".join(left) if final else _ANSWER
    tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=answer)
    return [tx.actions.get(card.id) for card in cards]


def _unfinished(action: Action) -> str:
    if action.status in (ActionStatus.UNKNOWN, ActionStatus.ABANDONED):
        return "It is not known whether this happened, so it cannot be taken back."
    if action.can_be_undone:
        return "This has not been carried out yet. Undo its approval instead."
    if not action.status.ended and action.status is not ActionStatus.PENDING:
        return "This is being carried out. Stop it, or take it back once it has ended."
    if action.begun or action.doubt:
        return "It is not known how much of this happened, so it cannot be taken back."
    return "This has not been carried out, so there is nothing to take back."


def _check_rest_is_settled(tx: Transaction, action: Action) -> None:
    while action.followed_by:
        action = tx.actions.get(action.followed_by)
        if not action.status.ended:
            raise Irreversible("The rest of this has a card that is still open. Settle that first.")
