"""What the kinds share that end something which goes on by itself, such as a routine.

Such a thing lives in the ledger, so its card is made by code and has no arguments. None of these
kinds has a `category` or an `area`, so only the owner can approve one.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import ClassVar, Generic, Self, TypeVar

from assistant.accounts import Accounts
from assistant.accounts.connecting import Declined
from assistant.actions.kind import KINDS, Irreversible, Kind, Terms
from assistant.actions.steps import Attempt, Step
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution, Request


class EndingTerms(Terms):
    id: str  # of what is to end
    made_by: str = ""  # the action that set it going, if one did


T = TypeVar("T", bound=EndingTerms)


class Ending(Kind[T], Generic[T]):
    noun = "Cancellation"
    for_agents = False
    decisions = ("approve", "reject")

    known_as: ClassVar[str]  # the words by which a person may ask for any thing of this sort

    @classmethod
    def quotes_others(cls) -> bool:
        return True

    @classmethod
    @abstractmethod
    def every(cls, tx: Transaction, now: datetime) -> Iterable[T]:
        """Each thing of this sort that is going on. `now` is in the owner's zone."""

    @abstractmethod
    def thing(self) -> str:
        """What is to end, as in "the routine “Brief me”"."""

    @abstractmethod
    def hindrance(self, tx: Transaction) -> str:
        """Why it cannot be ended as its card shows it, or "" if it can."""

    @abstractmethod
    def end(self, tx: Transaction) -> None: ...

    @classmethod
    def of(cls, terms: T, now: datetime) -> Self:
        return cls.resolve({}, now).under(terms)

    def look(self, accounts: Accounts) -> tuple[T, list[Caution]]:
        return self.terms, []

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterable[Caution]:
        if cause := self.hindrance(tx):
            raise Irreversible(cause)
        return ()

    def headline(self) -> str:
        return f"Cancel {self.thing()}"

    def irreversible(self, action: Action) -> str:
        return "What was cancelled cannot be brought back. Ask for it anew."

    def steps(self) -> list[Step]:
        # The step starts in the transaction that ends the thing, so a started one has worked.
        return [Step("cancel", self._perform, repeatable=True, find=lambda _: self._ended())]

    def _perform(self, attempt: Attempt) -> Outcome:
        with attempt.write() as tx:
            if cause := self.hindrance(tx):
                raise Declined(cause)
            self.end(tx)
        return self._ended()

    def _ended(self) -> Outcome:
        return Outcome(StepState.DONE, f"Cancelled {self.thing()}.")


def ongoing(tx: Transaction, now: datetime) -> Iterator[Ending[EndingTerms]]:
    """For each thing that is going on, the card that would end it."""
    for kind in KINDS.values():
        if issubclass(kind, Ending):
            yield from (kind.of(terms, now) for terms in kind.every(tx, now))
