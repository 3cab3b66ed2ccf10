"""Making the cards for "undo that", as part of the request that asks for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from assistant.actions.ending import Ending, EndingTerms
from assistant.actions.kind import Irreversible
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Action, ActionStatus
from assistant.service.decisions import reversing, review
from assistant.service.decisions.reversing import Final, Reverse
from assistant.service.delegates.retelling import has_delegates_words
from assistant.service.requests.turn import Turn, check_room
from assistant.service.requests.undoable import Undoable

_WAITS = "A card that takes it back is open already. See the queue."
_UNDECIDED = "Its card still waits, so there is nothing to take back. Reject that card."
_OPEN = (ActionStatus.PENDING, ActionStatus.APPROVED, ActionStatus.RUNNING)


@dataclass(frozen=True)
class Left:
    """Something that was meant and needs no new card, such as one that was never carried out."""

    what: Undoable
    reason: str


def propose(turn: Turn, call_key: str, wanted: Sequence[Undoable]) -> list[Left]:
    """All of it is written at once, so a replay finds either every card or none.

    What stands and cannot be taken back is recorded, so that the cards and the outcome say so.
    """
    wanted, left = sorted(wanted, key=lambda each: each.done_at, reverse=True), []
    prepared: dict[str, Reverse | str] = {}
    for each in wanted:
        first = [it for it in prepared.values() if isinstance(it, Reverse)]
        prepared[each.id] = _prepared(turn, each, first)
    with turn.write() as tx:
        turn.still_running(tx)
        turn.check_grant(tx)
        earlier = tx.actions.of_requests(turn.request.id)
        check_room(len(earlier) + len(wanted), "what")
        for each in wanted:
            key, action = f"{call_key}|{each.id}", each.action
            try:
                # To ask twice within a request joins the first card, whatever became of that.
                card = _card_among(earlier, each) or _card(turn, tx, each, prepared[each.id])
            except Irreversible as refusal:
                if action and _stands(action):
                    named = not has_delegates_words(tx, action, but=turn.origin)
                    final = Final(action, str(refusal))
                    reversing.record_final(tx, turn.request.id, key, final, named=named)
                else:
                    left.append(Left(each, str(refusal)))
                continue
            if card.request_id == turn.request.id:
                tx.actions.link(card, key)
            else:
                left.append(Left(each, _WAITS))
    return left


def _stands(action: Action) -> bool:
    """Whether it has happened, or will unless the person stops it."""
    under_way = action.status in (ActionStatus.APPROVED, ActionStatus.RUNNING)
    return (under_way or reversing.has_happened(action)) and not action.taken_back


def _prepared(turn: Turn, wanted: Undoable, first: Sequence[Reverse]) -> Reverse | str:
    """The reverse of an action, or why there is none. It reads the accounts."""
    if wanted.ending or not wanted.action:
        return ""
    if wanted.action.status is ActionStatus.PENDING and not wanted.action.begun:
        return _UNDECIDED
    try:
        return reversing.prepare(turn.service, wanted.action, first)
    except Irreversible as refusal:
        return str(refusal)


def _card(turn: Turn, tx: Transaction, wanted: Undoable, prepared: Reverse | str) -> Action:
    """A new one, or the one that another request has open. Raises Irreversible."""
    if wanted.ending:
        waiting = _card_among(tx.actions.having(*_OPEN), wanted)
        return waiting or _ending_card(turn, tx, wanted.ending, wanted.action)
    if waiting := wanted.action and reversing.open_card(tx, wanted.action):
        return waiting
    if isinstance(prepared, str):
        raise Irreversible(prepared)
    return reversing.add(turn.service.whole, tx, turn.request, prepared, ASSISTANT)


def _ending_card(
    turn: Turn, tx: Transaction, ending: Ending[EndingTerms], made_by: Action | None
) -> Action:
    service = turn.service
    effect = review.effect_of(service.accounts, ending, ())
    if made_by and not reversing.obstacle(service, made_by):
        return reversing.add(service, tx, turn.request, Reverse(made_by, ending, effect), ASSISTANT)
    ending.check(tx, turn.request, service.accounts)
    return service.on_proposed(tx, tx.actions.add(turn.request, ending.tool, effect))


def _card_among(cards: Iterable[Action], wanted: Undoable) -> Action | None:
    for card in cards:
        ends_such = wanted.ending and card.tool == wanted.ending.tool
        if (ends_such and card.effect.terms["id"] == wanted.id) or card.reverses == wanted.id:
            return card
    return None
