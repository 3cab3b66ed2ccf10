"""Carrying out an approved action: once, exactly as approved, and with a receipt."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from assistant.actions import KINDS, load
from assistant.actions.kind import Attempt, Outcome, Outward, TryLater
from assistant.errors import Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.leases import LEASE_TIME, Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Receipt
from assistant.service import Service, outcomes, review

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
LONGEST_WAIT_SECONDS = 300

_INTERRUPTED = "The worker stopped before anything was done."


def lease_name(action: Action) -> str:
    kind = KINDS[action.tool]
    return (kind.lease if issubclass(kind, Outward) else None) or action.id


def past_return(tx: Transaction) -> set[str]:
    """The leases of the attempts that have passed their point of no return."""
    return {lease_name(each) for each in tx.actions.having(ActionStatus.RUNNING) if each.committed}


def carry_out(service: Service, action: Action) -> None:
    """Safe to call at any time, from any number of workers, with an action read long ago."""
    with service.ledger.hold(lease_name(action)) as lease, suppress(LeaseLost):
        if lease is None:
            return
        with service.write(lease) as tx:
            claimed = _claim(tx, tx.actions.get(action.id))
        if claimed:
            _attempt(service, claimed, lease)


def _claim(tx: Transaction, action: Action) -> Action | None:
    if action.status is ActionStatus.RUNNING:
        return _take_over(tx, action)  # we hold its lease, so the worker that began it is gone
    due = action.status is ActionStatus.APPROVED and action.due_at and action.due_at <= tx.now
    # An interrupted write goes first: the review must be able to see what it wrote.
    if due and lease_name(action) not in past_return(tx):
        return tx.actions.move(action, ActionStatus.RUNNING, ASSISTANT)
    return None


def _take_over(tx: Transaction, action: Action) -> Action | None:
    """Attempts are counted here too, in case it is this action that brings the workers down."""
    if not action.committed:
        _try_later(tx, action, _INTERRUPTED)
    elif action.attempts <= MAX_ATTEMPTS:
        return tx.actions.take_over(action)
    else:
        receipt = Receipt("The outcome is not known. Every worker that tried to find out stopped.")
        tx.actions.move(action, ActionStatus.UNKNOWN, ASSISTANT, receipt=receipt)
    return None


def _attempt(service: Service, action: Action, lease: Lease) -> None:
    committed = action.committed

    def commit() -> None:
        nonlocal committed
        _commit(service, action, lease)
        committed = True

    attempt = Attempt(action.key, service.accounts, action.effect.terms, service.now(), commit)
    try:
        kind = load(action, attempt.now)
        assert isinstance(kind, Outward), "Only an outward action can be approved."
        if action.committed:
            outcome = kind.recover(attempt)
        elif _returned_for_a_fresh_look(service, action, kind, lease):
            return
        else:
            outcome = kind.perform(attempt)
    except TryLater as reason:
        with service.write(lease) as tx:
            _try_later(tx, action, str(reason))
        return
    except (LeaseLost, Unavailable):
        raise  # the action stays running, so it is taken up again
    except Exception as fault:
        log.exception("action.crashed", extra=action.ids)
        outcome = _after_fault(fault, committed)
    outcomes.record(service, action, outcome, lease)


def _commit(service: Service, action: Action, lease: Lease) -> None:
    """Returns only with the lease fresh: a worker can freeze while the answer is on its way."""
    while True:
        began = service.ledger.clock()
        with service.write(lease) as tx:
            tx.actions.commit(action)
            tx.leases.renew([lease])
        if service.ledger.clock() - began < LEASE_TIME / 2:
            return


def _returned_for_a_fresh_look(
    service: Service, action: Action, kind: Outward, lease: Lease
) -> bool:
    current = review.look(service, kind)
    if not review.surprises(action.effect, current):
        return False
    effect = review.carry_over(action.effect, replace(current, args=action.effect.args), kind)
    reason = "Something changed after this was proposed, so nothing was done. Look at it again."
    with service.write(lease) as tx:
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, effect=effect, message=reason)
    return True


def _try_later(tx: Transaction, action: Action, reason: str) -> None:
    if action.attempts >= MAX_ATTEMPTS:
        receipt = Receipt(f"Not done after {action.attempts} tries. {reason}")
        tx.actions.move(action, ActionStatus.FAILED, ASSISTANT, receipt=receipt)
        return
    wait = timedelta(seconds=min(2**action.attempts, LONGEST_WAIT_SECONDS))
    tx.actions.move(action, ActionStatus.APPROVED, ASSISTANT, message=reason, wait=wait)


def _after_fault(fault: Exception, committed: bool) -> Outcome:
    cause = f"Countersign met an unexpected error ({type(fault).__name__}); see the worker's log."
    if committed:
        return Outcome(ActionStatus.UNKNOWN, Receipt(f"The outcome is not known. {cause}"))
    return Outcome(ActionStatus.FAILED, Receipt(f"Nothing was done. {cause}"))
