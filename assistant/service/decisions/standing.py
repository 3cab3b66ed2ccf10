"""What rules and grants share. Both decide in the owner's place, up to a last day."""

from collections.abc import Callable
from datetime import date

from assistant.errors import Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Reason, Role


def take_back(
    tx: Transaction, meant: Callable[[Action, Actor], bool], by: Actor, reason: str
) -> int:
    """Undo approvals that have not begun, and count them. `meant` is shown each with its giver."""
    approved = tx.actions.having(ActionStatus.APPROVED, ActionStatus.RUNNING)
    returned = 0
    # With the events last, none of these is sent back by its event, and so without the reason.
    for listed in sorted(approved, key=lambda each: each.role is Role.EVENT):
        approver = tx.history.approver(listed.id)
        if approver and meant(listed, approver):
            action = tx.actions.stop(tx.actions.get(listed.id))
            if action.can_be_undone:
                action = tx.actions.move(action, ActionStatus.PENDING, by, message=reason)
            elif action.status is ActionStatus.RUNNING and not action.reason:
                # The server may yet put it off, and then it has not begun after all.
                tx.actions.update(action, reason=Reason.DISOWNED)
            returned += action.status is ActionStatus.PENDING
    return returned


def last_day(today: date, text: str) -> date:
    try:
        until = date.fromisoformat(text)
    except ValueError:
        raise Invalid({"until": f"Write the last day as a date, such as {today}."}) from None
    if until < today:
        raise Invalid({"until": f"That day has passed. Choose {today} or later."})
    return until
