"""Cards for invitations and for what else comes by mail about events. No model has a part."""

from collections.abc import Mapping
from typing import Any

from assistant.actions.calendar.answer_invitation import AnswerInvitation
from assistant.actions.calendar.apply_calendar_mail import ApplyCalendarMail
from assistant.actions.kind import Kind
from assistant.errors import Conflict
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Effect
from assistant.service import Service
from assistant.service.awaiting import cards
from assistant.service.decisions import review
from assistant.service.delegates import authority
from assistant.service.requests.outcome import NO_MODEL

_TOOLS = (AnswerInvitation.tool, ApplyCalendarMail.tool)
_UNFINISHED = (ActionStatus.PENDING, ActionStatus.APPROVED, ActionStatus.RUNNING)
# A later message retells the request as the owner's words, and its title may be a stranger's.
_TASK = "Act on an invitation, or on another mail about an event."


def propose(service: Service, kind: type[Kind], args: Mapping[str, Any], by: Actor) -> Action:
    """The card for a button. The same button finds it again, and another one replaces it."""
    authority.owner_only(service, by)
    resolved = kind.resolve(args, service.now())
    with service.ledger.read() as tx:
        if same := _equal(tx, resolved):
            return same
    _, effect = review.look(service, resolved)
    with service.write() as tx:
        if same := _equal(tx, resolved):
            return same
        for other in unfinished(tx):
            if subject_of(other.effect) != subject_of(effect):
                continue
            if other.status is not ActionStatus.PENDING:
                raise Conflict("Another answer to this is approved. Undo that, or wait for it.")
            tx.actions.move(other, ActionStatus.WITHDRAWN, by, message="Another card replaced it.")
        return add_card(service, tx, kind.tool, effect, by)


def add_card(
    service: Service, tx: Transaction, tool: str, effect: Effect, by: Actor, key: str | None = None
) -> Action:
    words = {"title": effect.headline, "task": _TASK, "answer": NO_MODEL}
    [action] = cards.of(tx, cards.propose(service, tx, by, tool, effect, key=key, **words))
    return action


def unfinished(tx: Transaction) -> list[Action]:
    return [action for action in tx.actions.having(*_UNFINISHED) if action.tool in _TOOLS]


def subject_of(effect: Effect) -> str:
    """The id of the mail or of the event that a card is about."""
    return str(effect.args.get("message_id") or effect.args["event_id"])


def cards_by_subject(service: Service) -> dict[str, Action]:
    with service.ledger.read() as tx:
        return {subject_of(action.effect): action for action in unfinished(tx)}


def _equal(tx: Transaction, kind: Kind) -> Action | None:
    same = (it for it in unfinished(tx) if it.tool == kind.tool)
    return next((it for it in same if it.effect.args == kind.arguments()), None)
