"""Getting a step's outcome into the journal, and ending a try by what the journal holds."""

import logging
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from assistant.actions import load
from assistant.actions.steps import Step, any_untried
from assistant.errors import NotFound, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.journal import REST, REST_NOT_DONE, Journal, Outcome, StepState
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor, Reason
from assistant.service import Service

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10  # in a row without getting a step further
LONGEST_WAIT = timedelta(minutes=5)
WAIT_FOR_CHORES = timedelta(seconds=3)
WAIT_FOR_LEDGER = timedelta(minutes=5)
STOPPED = "It was stopped."
_DISOWNED = "The approval that was given in your place no longer holds, so this is not tried again."


@retry(
    retry=retry_if_exception_type(Unavailable),
    wait=wait_fixed(0.5),
    stop=stop_after_delay(WAIT_FOR_LEDGER),
    reraise=True,
)
def record(service: Service, action: Action, step: Step, outcome: Outcome, lease: Lease) -> Action:
    """Outlasts a database that is restarting or full, or a sent mail would become unknown."""
    try:
        with service.write(lease) as tx:
            current = tx.actions.get(action.id)
            if current.status is ActionStatus.RUNNING:
                return store(tx, current, step, outcome)
            if outcome.worked:  # it was stopped, in a step that had nothing to start
                _late_receipt(tx, action, step, outcome)
            return current
    except LeaseLost:
        if outcome.worked:
            try:
                with service.write() as tx:
                    _late_receipt(tx, action, step, outcome)
            except NotFound:  # a restore has removed it
                log.warning("action.done_but_removed", extra=action.ids)
        raise


def finish(tx: Transaction, action: Action) -> None:
    """End a try that has taken every step.

    Its chores get a moment, so that whoever sees `done` usually finds the copy in Sent as well.
    No thread waits meanwhile: the chores conclude the action, or else the next sweep does.
    """
    journal = action.journal
    since = [datetime.fromisoformat(journal[n].dated) for n in journal.having(StepState.POSTPONED)]
    if since and not journal.started and (until := max(since) + WAIT_FOR_CHORES) > tx.now:
        tx.actions.update(action, due_at=until)
    else:
        conclude(tx, action)


def conclude(
    tx: Transaction,
    action: Action,
    cause: str = "",
    by: Actor = ASSISTANT,
    *,
    untried: bool = False,
) -> Action:
    """Give the action the status that its journal adds up to. `cause` tells why it stops early."""
    if cause:
        action = tx.actions.set_journal(action, action.journal.stopped(cause, untried=untried))
    journal = action.journal
    if journal.started:
        status = ActionStatus.UNKNOWN
    elif journal.having(StepState.FAILED) or journal.having(StepState.PARTIAL):
        status = ActionStatus.PARTIAL if journal.any_worked else ActionStatus.FAILED
    else:
        status = ActionStatus.DONE
    only_chores = status is ActionStatus.PARTIAL and not journal.falls_short
    reason = Reason.CHORE_FAILED if only_chores else None
    return tx.actions.move(action, status, by, receipt=journal.receipt(), reason=reason)


def go_on(tx: Transaction, action: Action, by: Actor = ASSISTANT) -> Action:
    """For an unknown action whose started steps have turned out to have worked."""
    if action.reason is not Reason.STOPPED:
        return tx.actions.move(action, ActionStatus.APPROVED, by)
    action = tx.actions.set_journal(action, action.journal.without(REST))
    untried = any_untried(load(action, action.created_at).steps(), action.journal)
    return conclude(tx, action, STOPPED if untried else "", by)


def try_later(tx: Transaction, action: Action, reason: str, *, untried: bool = False) -> None:
    if action.reason is Reason.STOPPED:
        conclude(tx, action, f"{STOPPED} {reason}", untried=untried)
    elif action.reason is Reason.DISOWNED and not action.begun:
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, message=f"{_DISOWNED} {reason}")
    elif action.attempts < MAX_ATTEMPTS:
        wait = min(timedelta(seconds=2**action.attempts), LONGEST_WAIT)
        tx.actions.move(action, ActionStatus.APPROVED, ASSISTANT, message=reason, wait=wait)
    else:
        conclude(tx, action, f"It was tried {action.attempts} times. {reason}", untried=untried)


def store(tx: Transaction, action: Action, step: Step, outcome: Outcome) -> Action:
    """A step's chores enter the journal with its receipt, so no crash can lose them."""
    if action.journal.has_worked(step.name):
        return action
    chores = {
        chore.name: Outcome(
            StepState.POSTPONED, details=(f"Still to do: {chore.what}.",), dated=tx.now.isoformat()
        )
        for chore in (step.chores if outcome.worked else ())
    }
    approver = tx.history.approver(action.id) if outcome.reached else None
    if not (approver and approver.is_delegate):  # who cannot vouch for an address to the owner
        tx.addresses.remember(outcome.reached)
    started = action.journal.get(step.name, outcome)
    entry = replace(outcome, dated=outcome.dated or started.dated, repeatable=step.repeatable)
    return tx.actions.set_journal(
        action,
        action.journal.with_entries({step.name: entry, **chores}),
        attempts=1 if outcome.worked else action.attempts,
        chores_due_at=tx.now if chores else action.chores_due_at,
    )


def _late_receipt(tx: Transaction, attempted: Action, step: Step, outcome: Outcome) -> None:
    """The one thing that a replaced worker may still write: proof that its step worked.

    The action may be anywhere by now, and the person may have edited it after *Send again*.
    """
    action = tx.actions.get(attempted.id)
    receipt = Journal({step.name: outcome}).receipt()
    tx.actions.log(action, "late_receipt", ASSISTANT, receipt=asdict(receipt))
    if action.key == attempted.key:
        if action.journal.has_worked(step.name):
            return
        action = store(tx, action, step, outcome)  # a second `start` is refused from now on
        if _goes_on(tx, action):
            return
        if action.receipt:
            action = _with_true_receipt(tx, action)
    # Its card says that it was not done, or a version of it is about to be done a second time.
    proof = f"An earlier try turned out to have worked. {outcome.summary}"
    while True:
        action = tx.actions.stop(action)
        warned = action.effect.with_doubt(proof)
        if action.status in (ActionStatus.PENDING, ActionStatus.APPROVED):
            tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, effect=warned)
        else:
            tx.actions.update(action, effect=asdict(warned))
        if not action.followed_by:
            return
        action = tx.actions.get(action.followed_by)


def _goes_on(tx: Transaction, action: Action) -> bool:
    """Let an action whose approval still stands get on with its other steps."""
    if action.status is ActionStatus.APPROVED:
        tx.actions.update(action, due_at=tx.now, send_at=None)
    elif action.status is ActionStatus.UNKNOWN and action.journal.started:
        conclude(tx, action)
    elif action.status is ActionStatus.UNKNOWN:
        go_on(tx, action)
    else:
        return action.status is ActionStatus.RUNNING
    return True


def _with_true_receipt(tx: Transaction, action: Action) -> Action:
    """For an action that ended before one of its steps was known to have worked."""
    journal = action.journal.without(REST)
    if any_untried(load(action, action.created_at).steps(), journal):
        journal = journal.with_entries({REST: REST_NOT_DONE})
    return tx.actions.set_journal(action, journal, receipt=asdict(journal.receipt()))
