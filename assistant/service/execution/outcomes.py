"""Getting a step's outcome into the ledger, and making a receipt of all the steps."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import asdict

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from assistant.errors import NotFound, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor, Outcome, Receipt
from assistant.service import Service
from assistant.service.decisions import review

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 300


@retry(
    retry=retry_if_exception_type(Unavailable),
    wait=wait_fixed(0.5),
    stop=stop_after_delay(PATIENCE_SECONDS),
    reraise=True,
)
def record(
    service: Service, action: Action, step: str, outcome: Outcome, lease: Lease
) -> Mapping[str, Outcome]:
    """Outlasts a database that is restarting or full, or a sent mail would become unknown."""
    try:
        with service.write(lease) as tx:
            return _store(tx, tx.actions.get(action.id), step, outcome).outcomes
    except LeaseLost:
        if outcome.worked and outcome.summary:
            try:
                with service.write() as tx:
                    _late_receipt(tx, action, step, outcome)
            except NotFound:  # a restore has removed it
                log.warning("action.done_but_removed", extra=action.ids)
        raise


def conclude(tx: Transaction, action: Action, *more: Outcome, by: Actor = ASSISTANT) -> Action:
    """End the try with what its steps add up to. `more` is about the steps not taken."""
    outcomes = [*action.outcomes.values(), *more]
    if any(each.status is ActionStatus.UNKNOWN for each in outcomes):
        status = ActionStatus.UNKNOWN
    elif all(each.status is ActionStatus.DONE for each in outcomes):
        status = ActionStatus.DONE
    else:
        worked = any(each.worked for each in outcomes)
        status = ActionStatus.PARTIAL if worked else ActionStatus.FAILED
    return tx.actions.move(action, status, by, receipt=receipt(outcomes))


def receipt(outcomes: Collection[Outcome]) -> Receipt:
    summary = " ".join(dict.fromkeys(each.summary for each in outcomes if each.summary))
    return Receipt(summary, tuple(detail for each in outcomes for detail in each.details))


def _store(tx: Transaction, action: Action, step: str, outcome: Outcome) -> Action:
    if (earlier := action.outcomes.get(step)) and earlier.worked:
        outcome = earlier  # a late receipt knows better than whoever took over
    tx.addresses.remember(outcome.reached)
    # Another step's mark stays. A late receipt can come after it, and so can that mail's copy.
    unmarked = {"committed": False, "marked": ""} if action.marked in ("", step) else {}
    return tx.actions.set_outcomes(action, {**action.outcomes, step: outcome}, **unmarked)


def _late_receipt(tx: Transaction, attempted: Action, step: str, outcome: Outcome) -> None:
    """The one thing that a replaced worker may still write: proof that its step worked."""
    action = tx.actions.get(attempted.id)
    tx.actions.log(action, "late_receipt", ASSISTANT, receipt=asdict(receipt([outcome])))
    if action.status.ended:
        return
    if action.key == attempted.key and action.status is not ActionStatus.PENDING:
        action = _store(tx, action, step, outcome)
        in_doubt = any(each.status is ActionStatus.UNKNOWN for each in action.outcomes.values())
        if action.status is ActionStatus.UNKNOWN and not in_doubt:
            # For the remaining steps. One that was cut off is looked for first.
            committed = bool(action.cut_off)
            tx.actions.move(action, ActionStatus.APPROVED, ASSISTANT, committed=committed)
    elif action.status in (ActionStatus.PENDING, ActionStatus.APPROVED):
        # The person is about to send it again without knowing this.
        doubt = f"An earlier try has turned out to have worked. {outcome.summary}"
        effect = review.with_doubt(action.effect, doubt)
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, effect=effect)
