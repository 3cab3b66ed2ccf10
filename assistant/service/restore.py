"""Putting a backup in the ledger's place without doing anything a second time."""

from collections.abc import Callable
from datetime import datetime

from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Role
from assistant.service import Service
from assistant.service.decisions import review

_OPEN = [status for status in ActionStatus if not status.ended]


def dropped_by(service: Service, backup: Transaction) -> list[Action]:
    """The open actions that the backup does not know of."""
    known = {action.id for action in backup.actions.having(*ActionStatus)}
    with service.ledger.read() as tx:
        return [action for action in tx.actions.having(*_OPEN) if action.id not in known]


def restore(
    service: Service, backed_up_at: datetime, replace: Callable[[Transaction], None], by: Actor
) -> int:
    """Returns the number of actions that need a decision.

    It is one transaction, so no worker ever sees the approvals of the backup.
    """
    with service.write() as tx:
        latest = {action.id: action for action in tx.actions.having(*ActionStatus)}
        tx.leases.revoke_all_work()
        replace(tx)
        tx.requests.set_backed_up_at(backed_up_at)
        for feature in service.features:
            feature.on_restore(tx)
        doubt = review.restored(service, backed_up_at)
        open_actions = tx.actions.having(*_OPEN)
        # With the events last, no sibling is left approved for their return to warn.
        for action in sorted(open_actions, key=lambda action: action.role is Role.EVENT):
            _ask_again(tx, action, latest.get(action.id, action), doubt, by)
    return len(open_actions)


def _ask_again(tx: Transaction, action: Action, latest: Action, doubt: str, by: Actor) -> None:
    # A page that is still open may name a revision that the backup never reached.
    action = tx.actions.skip_to_revision(action, latest.revision)
    receipt = (latest.receipt or latest.journal.receipt()).summary
    # An earlier restore may have left the receipt only in its warning.
    receipt = receipt or (latest.doubt.about if latest.doubt else "")
    effect = action.effect
    if action.role is not Role.QUESTION:
        told = f"{doubt} Its last receipt read: {receipt}" if receipt else doubt
        effect = effect.with_doubt(told, receipt)
    status = action.status if action.status.awaits_decision else ActionStatus.PENDING
    tx.actions.move(action, status, by, effect=effect, receipt=action.receipt)
