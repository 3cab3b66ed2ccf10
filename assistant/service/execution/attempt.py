"""One try at a claimed action: its steps, each once and exactly as approved."""

import logging
from dataclasses import replace
from datetime import timedelta
from functools import partial

from assistant.accounts.connecting import Unreachable
from assistant.actions import load
from assistant.actions.kind import Outward
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.errors import Refusal, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.leases import LEASE_TIME, Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Outcome
from assistant.service import Service
from assistant.service.decisions import review
from assistant.service.execution import outcomes

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
LONGEST_WAIT_SECONDS = 300


class _SentBack(Exception):
    """The action waits for the person again."""


class Try:
    def __init__(self, service: Service, action: Action, lease: Lease) -> None:
        self._service, self._action, self._lease = service, action, lease
        self._outcomes = dict(action.outcomes)
        self._step = ""  # the one being taken
        self._mark = action.marked if action.committed else None

    def run(self) -> None:
        rest: list[Outcome] = []
        try:
            self._take_steps()
        except _SentBack:
            return
        except (TryLater, Unreachable) as reason:
            # A server that went away may have made the write, so the next try first finds out.
            if isinstance(reason, TryLater) and self._mark == self._step:
                self._mark = None
            with self._service.write(self._lease) as tx:
                action = tx.actions.get(self._action.id)
                # A late receipt may have lifted the mark meanwhile.
                try_later(tx, action, str(reason), committed=self._committed and action.committed)
            return
        except (LeaseLost, Unavailable):
            raise  # the action stays running, so it is taken up again
        except Refusal as refusal:
            rest.append(self._stopped(str(refusal)))
        except Exception as fault:
            log.exception("action.crashed", extra=self._action.ids)
            cause = f"Countersign met an unexpected error ({type(fault).__name__})"
            rest.append(self._stopped(f"{cause}; see the worker's log."))
        with self._service.write(self._lease) as tx:
            outcomes.conclude(tx, tx.actions.get(self._action.id), *rest)
            self._service.ledger.let_go(tx, self._lease)

    def _take_steps(self) -> None:
        service, action = self._service, self._action
        now, write = service.now(), partial(service.write, self._lease)
        attempt = Attempt(action.key, service.accounts, now, self._outcomes, self._commit, write)
        kind = load(action, attempt.now)
        assert isinstance(kind, Outward), "Only an outward action can be approved."
        for step in kind.steps(attempt):
            if step.name not in self._outcomes:
                outcome = self._take(kind, step)
                self._outcomes |= outcomes.record(service, action, step.name, outcome, self._lease)

    def _take(self, kind: Outward, step: Step) -> Outcome:
        self._step = step.name
        if self._mark in ("", step.name):
            self._mark = step.name
            if found := step.recover():
                return found
            self._mark = None
        # After the first step the accounts hold this action's own changes.
        if not self._outcomes:
            self._look_again(kind)
        try:
            return step.perform()
        except (Unreachable, Unavailable):
            raise
        except Refusal as refusal:
            return Outcome(ActionStatus.FAILED, f"{self._undone} {refusal}")

    def _look_again(self, kind: Outward) -> None:
        seen = self._action.effect
        fresh, current = review.look(self._service, kind)
        if not review.surprises(seen, current):
            return
        effect = review.carry_over(seen, replace(current, args=seen.args), fresh)
        reason = "Something changed after this was proposed, so nothing was done. Look at it again."
        with self._service.write(self._lease) as tx:
            tx.actions.move(
                self._action, ActionStatus.PENDING, ASSISTANT, effect=effect, message=reason
            )
        raise _SentBack

    def _commit(self) -> None:
        """Returns only with the lease fresh: a worker can freeze while the answer is on its way."""
        clock = self._service.ledger.clock
        while True:
            began = clock()
            with self._service.write(self._lease) as tx:
                tx.actions.commit(self._action, self._step)
                tx.leases.renew([self._lease])
            if clock() - began < LEASE_TIME / 2:
                self._mark = self._step
                return

    @property
    def _committed(self) -> bool:
        return self._mark is not None and self._mark not in self._outcomes

    @property
    def _undone(self) -> str:
        return "A step was not done." if self._outcomes else "Not done."

    def _stopped(self, cause: str) -> Outcome:
        if self._committed:
            return Outcome(ActionStatus.UNKNOWN, f"The outcome is not known. {cause}")
        lead = "The rest was not done." if self._outcomes else "Nothing was done."
        return Outcome(ActionStatus.FAILED, f"{lead} {cause}")


def try_later(tx: Transaction, action: Action, reason: str, *, committed: bool) -> None:
    if action.attempts < MAX_ATTEMPTS:
        wait = timedelta(seconds=min(2**action.attempts, LONGEST_WAIT_SECONDS))
        tx.actions.move(
            action, ActionStatus.APPROVED, ASSISTANT, message=reason, wait=wait, committed=committed
        )
        return
    if committed:
        status, lead = ActionStatus.UNKNOWN, "The outcome is not known"
    else:
        action = tx.actions.unmark(action)
        status, lead = ActionStatus.FAILED, "The rest was not done" if action.begun else "Not done"
    summary = f"{lead} after {action.attempts} tries. {reason}"
    outcomes.conclude(tx, action, Outcome(status, summary))
