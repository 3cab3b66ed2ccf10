"""Taking back what is finished. The reverse is a new card, and no model has a part in it.

A button's cards get a request and a thread of their own. Within the original's request they would
change its outcome and fall under its plan's rules, and within its thread they would end a turn
that still waits there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistant.access.delegates import Delegate
from assistant.actions import is_draft, kind_of, load
from assistant.actions.kind import Irreversible, Kind
from assistant.errors import Conflict, Invalid, NotFound, Refusal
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
from assistant.service.delegates import authority
from assistant.service.delegates.coverage import covers
from assistant.service.delegates.narrowing import narrowed
from assistant.service.delegates.redaction import is_withheld
from assistant.service.reading import queries
from assistant.service.requests import refusals
from assistant.service.requests.outcome import NO_MODEL

# A later message retells the request as the owner's words, and its title may be a stranger's.
_TASK = "Take back what an earlier request did."
_ANOTHERS = "part of someone else's request"  # whose words a delegate may not see
_ONLY_OWNER = "Only the owner can take this back, or see why that cannot be done."
_UNREADABLE = "This card can no longer be read, so it cannot be taken back."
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
    service = authority.service_for(service, by)
    with service.ledger.read() as tx:
        action = authority.action(service, tx, action_id, by)
        decide.checked(action, revision, action.status)
        card = open_card(tx, action)
    if card is None:
        prepared = prepare(service, action)
        with service.write() as tx:
            made = _in_own_request(service.whole, tx, [prepared], action.effect.headline, by)
        for blocked in made.final:
            raise Irreversible(blocked.reason)
        [card] = made.cards
    return queries.as_of_now(service, card)


def reverse_plan(service: Service, request_id: str, by: Actor) -> PlanReverse:
    """A card for each part that can be taken back. Raises Irreversible if there is none.

    To a delegate, a plan has only the parts that their grant covers.
    """
    service = authority.service_for(service, by)
    with service.ledger.read() as tx:
        plan = [
            it
            for it in tx.actions.of_requests(request_id)
            if _is_covered(service, it.tool, it.effect)
        ]
        is_own = not (service.delegate and plan) or tx.requests.origin(request_id) == by.name
        title = authority.request(service, tx, request_id, by).text if is_own else _ANOTHERS
        waiting = [card for each in plan if (card := open_card(tx, each))]
    prepared, final = prepare_plan(service, plan)
    with service.write() as tx:
        made = _in_own_request(service.whole, tx, prepared, title, by, final)
    if not (cards := [*waiting, *made.cards]):
        gone = any(each.taken_back for each in plan)
        nothing = f"Nothing of it {'is left to take back' if gone else 'has been carried out'}."
        reasons = " ".join(map(in_words, made.final)) or nothing
        raise Irreversible(f"No part of this can be taken back. {reasons}")
    return PlanReverse(
        [queries.as_of_now(service, card) for card in cards],
        [replace(it, action=queries.as_of_now(service, it.action)) for it in made.final],
    )


def obstacle(service: Service, action: Action) -> str:
    """Why it cannot be taken back, or "" if that can be asked for. It asks no account."""
    if action.status not in _FINISHED:
        return _unfinished(action)
    if action.reversal and action.taken_back:
        return f"This has been {action.reversal.label.lower()} already."
    if action.reverses:
        return "This took something back. To have that again, ask for it anew."
    try:
        return load(action, service.now()).irreversible(action)
    except Exception:  # it must not take a page with it, and `queries.card` logs the cause
        return _UNREADABLE


def offers(service: Service, action: Action) -> bool:
    """Whether to show a button for it."""
    return action.reversal is not Reversal.ASKED and not obstacle(service, action)


def why_it_stays(service: Service, action: Action) -> str:
    """For a finished action that can never be taken back, and has not been."""
    is_final = action.status in _FINISHED and not action.reversal
    return obstacle(service, action) if is_final and not is_withheld(action) else ""


def has_happened(action: Action) -> bool:
    """Whether there is or may be anything to take back."""
    went = action.status in (*_FINISHED, ActionStatus.UNKNOWN, ActionStatus.ABANDONED)
    return action.role is not Role.QUESTION and (went or action.begun)


def open_card(tx: Transaction, action: Action) -> Action | None:
    """The card that is to take it back, while that has not ended."""
    asked = action.reversal is Reversal.ASKED and action.reversed_by
    return tx.actions.get(asked) if asked else None


def prepare(service: Service, action: Action, first: Sequence[Reverse] = ()) -> Reverse:
    """Raises Irreversible with the reason. It reads the accounts: call it outside a transaction.

    `action` is as it is stored, and so is the result, even on a narrowed service. `first` has
    the reverses of later actions that go into the same request, in their order.
    """
    if cause := obstacle(service, action) or needed_accounts.cause(
        service.whole.accounts, action.effect
    ):
        raise Irreversible(cause)
    with service.ledger.read() as tx:
        _check_rest_is_settled(tx, action)
    try:
        prepared = _worked_out(service.whole, action, first)
    except Refusal as refusal:
        if service.delegate and not _tells_nothing_hidden(
            service, service.delegate, action, first, refusal
        ):
            raise Irreversible(_ONLY_OWNER) from None
        raise
    if not _is_covered(service, prepared.kind.tool, prepared.effect):
        raise Irreversible(_ONLY_OWNER)
    return prepared


def prepare_plan(service: Service, plan: Sequence[Action]) -> tuple[list[Reverse], list[Final]]:
    """What was done last is taken back first. Parts that have their card are left out."""
    prepared: list[Reverse] = []
    final: list[Final] = []
    dealt_with = (Reversal.ASKED, Reversal.DONE)
    happened = [it for it in plan if has_happened(it) and it.reversal not in dealt_with]
    for action in sorted(happened, key=lambda it: (it.updated_at, it.seq), reverse=True):
        try:
            prepared.append(prepare(service, action, prepared))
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


def record_final(tx: Transaction, request_id: str, key: str, final: Final, *, named: bool) -> None:
    """So that the outcome of the request which asked for it says that this part stays."""
    action = final.action
    is_mail = kind_of(action.tool).can_be_set_for_later
    sent = is_mail and action.journal.any_worked and not is_draft(action.tool, action.effect.args)
    refusals.record_final(tx, request_id, key, action, final.reason, named=named, sent=sent)


def in_words(final: Final) -> str:
    return f"{final.action.effect.headline or final.action.tool}: {final.reason}"


def _worked_out(service: Service, action: Action, first: Sequence[Reverse]) -> Reverse:
    now = service.now()
    try:
        alone = load(action, now).reverse(action, now, service.accounts)
        kind, effect = review.look(service, alone.behind({it.original.id: it.kind for it in first}))
    except Invalid as invalid:
        raise Irreversible(" ".join(invalid.fields.values())) from None
    except NotFound as missing:
        raise Irreversible(str(missing)) from None
    return Reverse(action, kind, effect)


def _is_covered(service: Service, tool: str, effect: Effect) -> bool:
    return not service.delegate or covers(service, service.delegate.grant, tool, effect)


def _tells_nothing_hidden(
    service: Service, delegate: Delegate, action: Action, first: Sequence[Reverse], refusal: Refusal
) -> bool:
    """Whether the delegate's own accounts give the same refusal."""
    try:
        _worked_out(narrowed(service, delegate, action.effect), action, first)
    except Refusal as theirs:
        return str(theirs) == str(refusal)
    return False


def _in_own_request(
    service: Service,
    tx: Transaction,
    prepared: Sequence[Reverse],
    title: str,
    by: Actor,
    final: Sequence[Final] = (),
) -> PlanReverse:
    """The request is done at once, so that no decision calls a model."""
    waiting = [open_card(tx, tx.actions.get(each.original.id)) for each in prepared]
    if all(waiting):  # someone else has just asked for the same, if there is anything
        return PlanReverse([card for card in waiting if card], final)
    thread_id = tx.threads.add(by.name, private=True)
    request = tx.requests.add(thread_id, f"Take back: {title}", by, None)
    tx.requests.update(request.id, task=_TASK)
    added = [(each.original, add(service, tx, request, each, by)) for each in prepared]
    blocked = [Final(original, card.message or "") for original, card in added if card.status.ended]
    for each in final:
        asker = tx.history.asker(each.action.request_id)
        # A later message here retells the name, and no delegate's words may reach those agents.
        named = not (each.action.editor or (asker and asker.is_delegate))
        record_final(tx, request.id, each.action.id, each, named=named)
    tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=NO_MODEL)
    cards = [tx.actions.get(card.id) for _, card in added if not card.status.ended]
    return PlanReverse(cards, [*final, *blocked])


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
