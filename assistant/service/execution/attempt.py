"""One try at a claimed action: its steps, each once and exactly as approved."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from assistant.accounts.connecting import Declined, Unreachable
from assistant.actions import load
from assistant.actions.kind import Kind
from assistant.actions.steps import Step, TryLater, open_steps
from assistant.errors import Refusal, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus
from assistant.service import Service
from assistant.service.decisions import review
from assistant.service.execution import outcomes

log = logging.getLogger(__name__)


class _SentBack(Exception):
    """The action waits for the person again."""


class _AlreadyDone(Exception):
    """A replaced worker has handed in the receipt for the step that is being taken."""


class Try:
    """The `Attempt` that steps are given. Every write of it is fenced by its lease."""

    def __init__(self, service: Service, action: Action, lease: Lease) -> None:
        self.action, self.accounts, self.now = action, service.accounts, service.now()
        self._service, self._lease = service, lease
        self._steps: Sequence[Step] = ()
        self._taken: list[Step] = []  # by this try, which is at the last of them
        self._first_to_start = False  # whether this try, and no earlier one, has started that step

    def run(self) -> None:
        try:
            kind = load(self.action, self.now)
            self._steps = kind.steps()
            while step := self._next() or self._finish():
                self._taken.append(step)
                self._first_to_start = False
                outcome = self._take(kind, step)
                self.action = outcomes.record(
                    self._service, self.action, step, outcome, self._lease
                )
        except _SentBack:
            pass
        except (TryLater, Unreachable) as reason:
            with self._ending() as tx:
                if isinstance(reason, TryLater | Declined) and self._first_to_start:
                    journal = self.action.journal.without(self._taken[-1].name)
                    self.action = tx.actions.set_journal(self.action, journal)
                outcomes.try_later(tx, self.action, str(reason))
        except (LeaseLost, Unavailable):
            raise  # the action stays running, so it is taken up again
        except Exception as error:
            cause = self._explained(error)
            with self._ending() as tx:
                # A late receipt may have left nothing undone.
                undone = not self._steps or any(open_steps(self._steps, self.action.journal))
                outcomes.conclude(tx, self.action, cause if undone else "")

    def start(self) -> None:
        """Returns only with the lease fresh, and so with time to reach the point of no return.

        A worker can freeze while the database's answer is on its way. Had it gone on without asking
        again, it could send long after its successor has told the person that nothing is known.
        """
        ledger = self._service.ledger
        while True:
            began = ledger.clock()
            with self.write() as tx:
                tx.leases.renew([self._lease])
            if ledger.clock() - began < ledger.lease_time / 2:
                return

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        step = self._taken[-1]
        with self._reading_again() as tx:
            journal = self.action.journal
            if journal.has_worked(step.name):
                raise _AlreadyDone
            entry = Outcome(StepState.STARTED, repeatable=step.repeatable)
            started = tx.actions.set_journal(self.action, journal.with_entries({step.name: entry}))
            yield tx
        self.action = started
        self._first_to_start |= step.name not in journal

    def _next(self) -> Step | None:
        taken = {step.name for step in self._taken}
        left = open_steps(self._steps, self.action.journal)
        return next((step for step in left if step.name not in taken), None)

    def _finish(self) -> Step | None:
        """End the try, unless a late receipt has just given it another step to take."""
        with self._reading_again() as tx:
            if (step := self._next()) is None:
                outcomes.finish(tx, self.action)
                self._service.ledger.let_go(tx, self._lease)
        return step

    def _take(self, kind: Kind, step: Step) -> Outcome:
        try:
            if earlier := self.action.journal.get(step.name):
                # An earlier try started it. It may have worked, or may yet.
                if not step.repeatable:
                    interrupted = "The outcome is not known. Countersign was interrupted."
                    told = replace(earlier, summary=interrupted)
                    return earlier if earlier.summary else step.look(self) or told
                if found := step.look(self):
                    return found
            # After the first step the accounts hold this action's own changes.
            if self.action.journal.keys() <= {step.name} and (found := self._review(kind, step)):
                return found
            return self._perform(step)
        except _AlreadyDone:
            return self.action.journal[step.name]

    def _perform(self, step: Step) -> Outcome:
        started_before = step.name in self.action.journal
        try:
            outcome = step.perform(self)
        except (Unreachable, Unavailable):
            raise
        except Refusal as refusal:
            if self._first_to_start and not isinstance(refusal, Declined):
                return step.look(self) or _in_doubt(step, str(refusal))
            if started_before:
                return _in_doubt(step, str(refusal))
            lead = "A step was not done." if self._taken[1:] else "Not done."
            outcome = Outcome(StepState.FAILED, f"{lead} {refusal}")
        # A refusal answers for this try's write alone. That of an earlier try may still land.
        if started_before and outcome.state is StepState.FAILED:
            return _in_doubt(step, outcome.summary)
        return outcome

    def _review(self, kind: Kind, step: Step) -> Outcome | None:
        """Send the action back if the accounts no longer match its card."""
        seen = self.action.effect
        fresh, current = review.look(self._service, kind)
        if not review.surprises(kind, seen, current):
            return None
        # What has changed may be the earlier try's own write, which landed since we looked for it.
        if step.name in self.action.journal and (found := step.look(self)):
            return found
        effect = review.carry_over(seen, replace(current, args=seen.args), fresh)
        with self._ending() as tx:
            if self.action.journal.has_worked(step.name):
                raise _AlreadyDone
            undone = "" if self.action.begun else ", so nothing was done"
            reason = f"Something changed after this was proposed{undone}. Look at it again."
            tx.actions.move(
                self.action, ActionStatus.PENDING, ASSISTANT, effect=effect, message=reason
            )
        raise _SentBack

    def _explained(self, error: Exception) -> str:
        if isinstance(error, Refusal):
            return str(error)
        log.exception("action.crashed", extra=self.action.ids)
        return (
            f"Countersign met an unexpected error ({type(error).__name__}); see the worker's log."
        )

    @contextmanager
    def _reading_again(self) -> Iterator[Transaction]:
        """The journal is read anew for every write, since a late receipt needs no lease."""
        with self._service.write(self._lease) as tx:
            self.action = tx.actions.get(self.action.id)
            yield tx

    @contextmanager
    def _ending(self) -> Iterator[Transaction]:
        with self._reading_again() as tx:
            yield tx
            self._service.ledger.let_go(tx, self._lease)


def _in_doubt(step: Step, cause: str) -> Outcome:
    summary = f"The outcome is not known. {cause}"
    return Outcome(StepState.STARTED, summary, repeatable=step.repeatable)
