"""Getting an outcome into the ledger. Until then, only this worker's memory holds it."""

from contextlib import suppress
from dataclasses import asdict

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from assistant.actions.kind import Outcome
from assistant.errors import Conflict, NotFound, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus
from assistant.service import Service, review

PATIENCE_SECONDS = 300


@retry(
    retry=retry_if_exception_type(Unavailable),
    wait=wait_fixed(0.5),
    stop=stop_after_delay(PATIENCE_SECONDS),
    reraise=True,
)
def record(service: Service, action: Action, outcome: Outcome, lease: Lease) -> None:
    """Outlasts a database that is restarting or full, or a sent mail would become unknown."""
    try:
        # On a conflict, a late receipt or a commit whose answer was lost has done the job.
        with suppress(Conflict), service.write(lease) as tx:
            _store(tx, action, outcome)
    except LeaseLost:
        if outcome.status in (ActionStatus.DONE, ActionStatus.PARTIAL):
            with suppress(NotFound), service.write() as tx:  # a restore can have removed it
                _late_receipt(tx, action, outcome)


def _store(tx: Transaction, action: Action, outcome: Outcome) -> None:
    tx.actions.move(action, outcome.status, ASSISTANT, receipt=outcome.receipt)
    tx.addresses.remember(outcome.reached)


def _late_receipt(tx: Transaction, attempted: Action, outcome: Outcome) -> None:
    """The one thing that a replaced worker may still write: proof that its attempt worked."""
    action = tx.actions.get(attempted.id)
    tx.actions.log(action, "late_receipt", ASSISTANT, receipt=asdict(outcome.receipt))
    same_try = action.status is ActionStatus.RUNNING and action.revision == attempted.revision
    if action.key == attempted.key and (same_try or action.status is ActionStatus.UNKNOWN):
        _store(tx, action, outcome)
    elif action.status in (ActionStatus.PENDING, ActionStatus.APPROVED):
        # The person chose to send it again without knowing this.
        doubt = f"An earlier try has turned out to have worked. {outcome.receipt.summary}"
        effect = review.with_doubt(action.effect, doubt)
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, effect=effect)
