"""Claiming an approved action, or one whose worker is gone, and carrying it out."""

from contextlib import suppress

from assistant.actions import kind_of
from assistant.actions.kind import Outward
from assistant.ledger.database import Transaction
from assistant.ledger.leases import LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Outcome
from assistant.service import Service
from assistant.service.execution import outcomes
from assistant.service.execution.attempt import MAX_ATTEMPTS, Try, try_later


def lease_name(action: Action) -> str:
    kind = kind_of(action.tool)
    return (kind.lease if issubclass(kind, Outward) else None) or action.id


def past_return(tx: Transaction) -> set[str]:
    """The leases of the attempts that have passed their point of no return."""
    return {lease_name(each) for each in tx.actions.having(ActionStatus.RUNNING) if each.committed}


def carry_out(service: Service, action: Action) -> None:
    """Safe to call at any time, from any number of workers, with an action read long ago."""
    with service.write() as tx:
        if not (lease := tx.leases.acquire(lease_name(action))):
            return
        if not (claimed := _claim(tx, tx.actions.get(action.id))):
            tx.leases.release([lease])
            return
    with service.ledger.holding(lease), suppress(LeaseLost):
        Try(service, claimed, lease).run()


def _claim(tx: Transaction, action: Action) -> Action | None:
    if action.status is ActionStatus.RUNNING:
        return _take_over(tx, action)  # we hold its lease, so the worker that began it is gone
    held = any(map(action.waits_for, tx.actions.of_requests(action.request_id)))
    # An interrupted write goes first: the review must be able to see what it wrote.
    if action.is_due(tx.now) and not held and lease_name(action) not in past_return(tx):
        return tx.actions.move(action, ActionStatus.RUNNING, ASSISTANT, committed=action.committed)
    return None


def _take_over(tx: Transaction, action: Action) -> Action | None:
    """Attempts are counted here too, in case it is this action that brings the workers down."""
    if not (action.committed or action.outcomes):
        try_later(tx, action, "The worker stopped before anything was done.", committed=False)
    elif action.attempts <= MAX_ATTEMPTS:
        return tx.actions.take_over(action)
    else:
        doubt = "The outcome is not known. Every worker that tried to find out stopped."
        outcomes.conclude(tx, action, Outcome(ActionStatus.UNKNOWN, doubt))
    return None
