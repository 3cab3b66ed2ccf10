"""The steps of an action, as its kind describes them. `service/execution` takes them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Protocol

from assistant.accounts import Accounts
from assistant.accounts.connecting import Start
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import Action


class Attempt(Protocol):
    """One try at carrying out an approved action."""

    action: Action  # as it stands, with the journal so far
    accounts: Accounts
    now: datetime

    def note(self, for_reverse: Mapping[str, Sequence[str]]) -> None:
        """This is stored with the step's start, since no later try can see what was there."""

    def start(self) -> None:
        """A step calls this just before its point of no return.

        It raises if another worker has taken over, or if the step has turned out to have worked.
        """

    def write(self) -> AbstractContextManager[Transaction]:
        """For a step whose effect is in the ledger's own database. It starts the step too."""


@dataclass(frozen=True)
class Chore:
    """What follows a step that worked, and only the owner would miss: a mail's copy in Sent.

    It must be harmless to repeat. No sending waits for it, and it is tried again for a day.
    """

    name: str
    what: str  # as in "Could not file a copy in Sent"
    perform: Callable[[Accounts, Action, Start], str]  # returns a line for the receipt


@dataclass(frozen=True)
class Step:
    """One write to the outside.

    Once `perform` has called `start`, the step counts as not done only if it returns a failed
    outcome or raises TryLater or Declined. Any other error leaves it started. Unreachable and
    TryLater bring another try.
    """

    name: str
    perform: Callable[[Attempt], Outcome]
    _: KW_ONLY
    repeatable: bool  # whether taking it again is harmless, even while an earlier write lands
    # Looks for the effect of an earlier try. None means that nothing was found. If it raises
    # HalfMade, the step is taken again.
    find: Callable[[Attempt], Outcome | None] = lambda attempt: None
    doubt: str = "The outcome is not known."  # what the receipt says if it stays started
    advice: tuple[str, ...] = ()  # and what it then tells the person to do
    after: str = ""  # the step that must have worked first
    chores: Sequence[Chore] = ()

    def in_doubt(self, cause: str) -> Outcome:
        summary = f"{self.doubt} {cause}"
        return Outcome(StepState.STARTED, summary, self.advice, repeatable=self.repeatable)


class TryLater(Exception):
    """The step certainly had no effect, and the cause may pass."""


def open_steps(steps: Sequence[Step], journal: Journal) -> Iterator[Step]:
    """Those that have not ended, and whose turn has come."""
    for step in steps:
        ended = step.name in journal and journal[step.name].state is not StepState.STARTED
        if not ended and (not step.after or journal.has_worked(step.after)):
            yield step


def any_untried(steps: Sequence[Step], journal: Journal) -> bool:
    return any(step.name not in journal for step in steps)
