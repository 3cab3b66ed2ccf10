"""Carrying out an approved action: once, exactly as approved, and with a receipt."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from assistant.actions import KINDS, load
from assistant.actions.kind import Attempt, Outcome, Outward, TryLater
from assistant.errors import Unavailable
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Receipt
from assistant.service import Service, review

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
LONGEST_WAIT_SECONDS = 300


def lease_name(action: Action) -> str:
    kind = KINDS[action.tool]
    return (kind.lease if issubclass(kind, Outward) else None) or action.id


def carry_out(service: Service, action: Action) -> None:
    """Safe to call at any time, from any number of workers, with an action read long ago."""
    with service.ledger.hold(lease_name(action)) as lease, suppress(LeaseLost):
        if lease and (claimed := _claim(service, action.id, lease)):
            _attempt(service, claimed, lease)


def _claim(service: Service, action_id: str, lease: Lease) -> Action | None:
    with service.write(lease) as tx:
        action = tx.actions.get(action_id)
        if action.status is ActionStatus.RUNNING:
            return action  # we hold its lease, so the worker that began it is gone
        if action.status is ActionStatus.APPROVED and action.due_at and action.due_at <= tx.now:
            return tx.actions.move(action, ActionStatus.RUNNING, ASSISTANT)
    return None


def _attempt(service: Service, action: Action, lease: Lease) -> None:
    committed = action.committed

    def commit() -> None:
        nonlocal committed
        with service.write(lease) as tx:
            tx.actions.commit(action)
        committed = True

    attempt = Attempt(action.id, service.accounts, action.effect.terms, service.now(), commit)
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
        _try_later(service, action, str(reason), lease)
        return
    except (LeaseLost, Unavailable):
        raise  # the action stays running, so it is taken up again
    except Exception as fault:
        log.exception("Action %s met an unexpected error", action.id)
        outcome = _after_fault(fault, committed)
    _record(service, action, outcome, lease)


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


def _try_later(service: Service, action: Action, reason: str, lease: Lease) -> None:
    if action.attempts >= MAX_ATTEMPTS:
        receipt = Receipt(f"Not done after {action.attempts} tries. {reason}")
        _record(service, action, Outcome(ActionStatus.FAILED, receipt), lease)
        return
    wait = timedelta(seconds=min(2**action.attempts, LONGEST_WAIT_SECONDS))
    with service.write(lease) as tx:
        tx.actions.move(
            action, ActionStatus.APPROVED, ASSISTANT, message=reason, due_at=tx.now + wait
        )


def _after_fault(fault: Exception, committed: bool) -> Outcome:
    cause = f"Countersign met an unexpected error ({type(fault).__name__}); see the worker's log."
    if committed:
        return Outcome(ActionStatus.UNKNOWN, Receipt(f"The outcome is not known. {cause}"))
    return Outcome(ActionStatus.FAILED, Receipt(f"Nothing was done. {cause}"))


def _record(service: Service, action: Action, outcome: Outcome, lease: Lease) -> None:
    with service.write(lease) as tx:
        tx.actions.move(action, outcome.status, ASSISTANT, receipt=outcome.receipt)
        tx.addresses.remember(outcome.reached)
    log.info("Action %s of request %s is %s", action.id, action.request_id, outcome.status)
