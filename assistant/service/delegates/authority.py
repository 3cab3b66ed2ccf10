"""What a delegate may change. It goes by the actor, whichever service is passed.

`check` is shown every change of every transaction, so no use case can leave it out. A use case
still begins with `action` or `request`, or its own refusals would tell of what is hidden.
"""

from assistant.access import delegates
from assistant.access.delegates import Delegate
from assistant.errors import Forbidden, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor, Request
from assistant.ledger.store import Change
from assistant.service import Service
from assistant.service.delegates.coverage import covers_action
from assistant.service.delegates.narrowing import narrowed

_UNDER_WAY = (ActionStatus.APPROVED, ActionStatus.RUNNING)
_MAKES_READY = ("action.proposed", "action.edited", "action.approved")


def owner_only(service: Service, by: Actor | None = None) -> None:
    if service.delegate or (by and by.is_delegate):
        raise Forbidden("Only the owner can do this.")


def acting(service: Service, tx: Transaction, by: Actor) -> Delegate | None:
    """The delegate who acts, or None for anyone else. Raises Forbidden once a grant is over."""
    if by == ASSISTANT or by.via == "rule":  # a restore can bring in a delegate of a rule's name
        return None
    if service.delegate and by.name != service.delegate.name and (by.is_owner or by.is_delegate):
        raise Forbidden("A delegate acts only under their own name.")
    delegate = None if by.is_owner else delegates.named(tx, by.name)
    if delegate and delegate.is_live(service.local(tx.now)):
        return delegate
    if delegate or by.is_delegate:
        raise Forbidden("Your grant has ended, so nothing was changed. Ask the owner.")
    return None


def service_for(service: Service, by: Actor) -> Service:
    """The one that shows what this actor may see."""
    if by.is_owner and not service.delegate:
        return service
    with service.ledger.read() as tx:
        delegate = acting(service, tx, by)
    return narrowed(service, delegate) if delegate else service.whole


def action(service: Service, tx: Transaction, action_id: str, by: Actor) -> Action:
    """As it is stored. One that is not the actor's to decide does not exist."""
    delegate, found = acting(service, tx, by), tx.actions.find(action_id)
    if found is None or (delegate and not covers_action(service, tx, delegate, found)):
        raise NotFound(f"There is no action {action_id!r}. Check the id.")
    return found


def request(service: Service, tx: Transaction, request_id: str, by: Actor) -> Request:
    """For a delegate, only their own exist."""
    delegate = acting(service, tx, by)
    return tx.requests.get(request_id, delegate.name if delegate else None)


def asker_is_gone(service: Service, tx: Transaction, request_id: str) -> bool:
    """Whether a delegate made it whose grant has ended, or who is known only from a backup."""
    if not (asker := tx.history.asker(request_id)) or not asker.is_delegate:
        return False
    delegate = delegates.named(tx, asker.name)
    return not (delegate and delegate.is_live(service.local(tx.now)))


def may_take_back(tx: Transaction, approved: Action, by: Actor) -> bool:
    """Whether the actor may undo or stop it. For a delegate, only their own approval will do."""
    return not by.is_delegate or _is_own_approval(tx, approved, by.name)


def check(service: Service, tx: Transaction, change: Change) -> None:
    """Raises unless the change is within the grant. A move comes here before and after."""
    if not (delegate := acting(service, tx, change.by)):
        return
    if change.action_id is None:
        tx.requests.get(change.request_id, delegate.name)
        return
    if change.event == "action.reversal":  # it only notes what became of another card
        return
    # Ending their own request also withdraws the cards of it that have left the grant.
    ends_own = change.event == "action.withdrawn" and (
        tx.requests.origin(change.request_id) == delegate.name
    )
    card = action(service, tx, change.action_id, ASSISTANT if ends_own else change.by)
    stops = change.event == "action.stopping" or change.leaves in _UNDER_WAY
    if stops and not _is_own_approval(tx, card, delegate.name):
        raise Forbidden("Someone else has approved this, so only the owner can undo or stop it.")
    if not change.leaves and change.event in _MAKES_READY:
        for feature in service.features:
            feature.check_delegated(service.whole, tx, card)


def _is_own_approval(tx: Transaction, approved: Action, name: str) -> bool:
    approver = tx.history.approver(approved.id)
    return approver is not None and approver.name == name
