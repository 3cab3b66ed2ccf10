"""One try at a claimed action: its steps, each once and exactly as approved."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace

from assistant.accounts.calendars import HalfMade
from assistant.accounts.connecting import Declined, Unreachable
from assistant.actions import load
from assistant.actions.kind import Irreversible, Kind
from assistant.actions.steps import Step, TryLater, any_untried, open_steps
from assistant.errors import Invalid, NotFound, Refusal, Unavailable
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Reason, Role
from assistant.service import Service
from assistant.service.decisions import clashes, needed_accounts, removed_accounts, review
from assistant.service.execution import outcomes

log = logging.getLogger(__name__)


class _Over(Exception):
    """The action is no longer running: it went back to the person, was stopped, or has ended."""


class _Stopped(Exception):
    """The person has stopped the action while an earlier step was under way."""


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
        self._notes: dict[str, Mapping[str, Sequence[str]]] = {}  # by step

    def run(self) -> None:
        with suppress(_Over):
            try:
                self._take_steps()
            except (_Over, LeaseLost, Unavailable):
                raise  # without its lease or its ledger, the action is left to be taken up again
            except (TryLater, Unreachable) as reason:
                with self._ending() as tx:
                    if self._first_to_start and isinstance(reason, TryLater | Declined):
                        journal = self.action.journal.without(self._taken[-1].name)
                        self.action = tx.actions.set_journal(self.action, journal)
                    outcomes.try_later(tx, self.action, str(reason), untried=self._untried())
            except Exception as error:
                cause = self._explained(error)
                with self._ending() as tx:
                    # A late receipt may have left nothing undone.
                    if self._steps and not any(open_steps(self._steps, self.action.journal)):
                        cause = ""
                    outcomes.conclude(tx, self.action, cause, untried=self._untried())

    def note(self, for_reverse: Mapping[str, Sequence[str]]) -> None:
        self._notes[self._taken[-1].name] = for_reverse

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
            if self.action.reason is Reason.STOPPED and not self._first_to_start:
                raise _Stopped
            if not self._first_to_start and self._service.outdated():
                raise TryLater("The settings were changed just before it was carried out.")
            entry = Outcome(
                StepState.STARTED,
                dated=self.now.isoformat(),
                repeatable=step.repeatable,
                for_reverse=self._notes.get(step.name),
            )
            started = tx.actions.set_journal(self.action, journal.with_entries({step.name: entry}))
            yield tx
        self.action = started
        self._first_to_start |= step.name not in journal

    def _take_steps(self) -> None:
        if fault := needed_accounts.fault(self.accounts, self.action.effect):
            raise TryLater(fault)
        if needed_accounts.gone(self.accounts, self.action.effect):
            if self._service.outdated():  # the account may have been added a moment ago
                raise TryLater("The settings were changed just before it was carried out.")
            with self._reading_again() as tx:
                if removed_accounts.send_back(self._service, tx, self.action):
                    self._service.ledger.let_go(tx, self._lease)
                    return
        kind = self._caught_up(load(self.action, self.now))
        self._steps = kind.steps()
        while True:
            while self.action.status is ActionStatus.RUNNING and (step := self._next()):
                self._taken.append(step)
                self._first_to_start = False
                try:
                    outcome = self._take(kind, step)
                except _AlreadyDone:
                    continue
                self.action = outcomes.record(
                    self._service, self.action, step, outcome, self._lease
                )
            with self._reading_again() as tx:
                # A late receipt for a step that we left in doubt may have opened the next ones.
                if not self._next():
                    outcomes.finish(tx, self.action)
                    self._service.ledger.let_go(tx, self._lease)
                    return

    def _caught_up(self, kind: Kind) -> Kind:
        """What an approved plan has done itself is no reason to send the rest of it back."""
        if self.action.role is not Role.EVENT or self.action.journal:
            return kind
        with self._service.ledger.read() as tx:
            plan = tx.actions.of_requests(self.action.request_id)
        done = [each.effect for each in plan if each.journal.any_worked]
        if (newer := kind.caught_up(self.accounts, done, self.now)) is kind:
            return kind
        effect = replace(self.action.effect, terms=newer.terms.model_dump(mode="json"))
        with self._reading_again() as tx:
            if self.action.journal:  # a replaced worker has begun it under the old terms
                return kind
            self.action = tx.actions.update(self.action, effect=asdict(effect))
        return newer

    def _next(self) -> Step | None:
        taken = {step.name for step in self._taken}
        left = open_steps(self._steps, self.action.journal)
        return next((step for step in left if step.name not in taken), None)

    def _untried(self) -> bool:
        return any_untried(self._steps, self.action.journal)

    def _take(self, kind: Kind, step: Step) -> Outcome:
        # An open step that has an entry was started by an earlier try. It may have worked.
        is_half_made = False
        if earlier := self.action.journal.get(step.name):
            try:
                if found := step.find(self):
                    return found
            except HalfMade:
                is_half_made = True
            if not step.repeatable:
                interrupted = step.in_doubt("Countersign was interrupted while the server had it.")
                return earlier if earlier.summary else interrupted
        # Only the first step is reviewed. After it the accounts hold this action's own changes.
        is_first = self.action.journal.keys() <= {step.name} and not is_half_made
        if is_first and (found := self._review(kind, step)):
            return found
        outcome = self._perform(step)
        if earlier and outcome.state is StepState.FAILED:
            # A refusal answers for this try's write alone. The earlier one may still land.
            return step.in_doubt(outcome.summary)
        return outcome

    def _perform(self, step: Step) -> Outcome:
        started_before = step.name in self.action.journal
        try:
            return step.perform(self)
        except (Unreachable, Unavailable):
            raise
        except Refusal as refusal:
            if started_before or (self._first_to_start and not isinstance(refusal, Declined)):
                with suppress(HalfMade):  # the rest is refused, so no further try would end it
                    if found := step.find(self):
                        return found
                return step.in_doubt(str(refusal))
            lead = "A step was not done." if self._taken[1:] else "Not done."
            return Outcome(StepState.FAILED, f"{lead} {refusal}")

    def _review(self, kind: Kind, step: Step) -> Outcome | None:
        """Send the action back if the accounts no longer match its card."""
        for feature in self._service.features:
            feature.before_first_step(self._service, self.action)
        seen, started = self.action.effect, step.name in self.action.journal
        # What has changed may be the earlier try's own write, if it landed since we looked for it.
        try:
            fresh, current = review.last_look(self._service, kind, seen)
        except (NotFound, Invalid, Irreversible):
            if started and (found := step.find(self)):
                return found
            raise
        current = clashes.after_look(self._service, self.action, current, ActionStatus.APPROVED)
        if not review.surprises(kind, seen, current):
            return None
        if started and (found := step.find(self)):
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
        raise _Over

    def _explained(self, error: Exception) -> str:
        if isinstance(error, Refusal):
            return str(error)
        if isinstance(error, _Stopped):
            return outcomes.STOPPED
        log.exception("action.crashed", extra=self.action.ids)
        return (
            f"Countersign met an unexpected error ({type(error).__name__}); see the worker's log."
        )

    @contextmanager
    def _reading_again(self) -> Iterator[Transaction]:
        """The journal is read anew for every write, since a late receipt needs no lease."""
        with self._service.write(self._lease) as tx:
            self.action = tx.actions.get(self.action.id)
            if self.action.status is not ActionStatus.RUNNING:
                raise _Over
            yield tx

    @contextmanager
    def _ending(self) -> Iterator[Transaction]:
        with self._reading_again() as tx:
            yield tx
            self._service.ledger.let_go(tx, self._lease)
