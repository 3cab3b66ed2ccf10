"""What web searches and MCP calls share: arguments go to a server, and a result comes back."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Generic

from typing_extensions import TypeVar

from assistant.accounts import Accounts
from assistant.accounts.tools import Commit, CutOff, Endpoint, Result
from assistant.actions.fields import printable
from assistant.actions.kind import Outward, Terms
from assistant.actions.steps import Attempt, Step
from assistant.ledger.records import ActionStatus, Caution, Outcome

MAX_RESULT = 10_000
PRIVATE_DATA = "private_data"


class CallTerms(Terms):
    place: str
    fingerprint: str


T = TypeVar("T", bound=CallTerms, default=CallTerms)


class Call(Outward[T], Generic[T]):
    """Its receipt's steps are the server's words."""

    @classmethod
    @abstractmethod
    def endpoint(cls, accounts: Accounts) -> Endpoint:
        """Raises if it has left the configuration."""

    @classmethod
    @abstractmethod
    def is_read_only(cls, accounts: Accounts) -> bool: ...

    @abstractmethod
    def send(self, accounts: Accounts, commit: Commit) -> Result: ...

    @classmethod
    def quotes_others(cls) -> bool:
        return True

    @classmethod
    def returns_private_data(cls, accounts: Accounts) -> bool:
        return False

    @classmethod
    def needs_decision(cls, accounts: Accounts, *, private: bool) -> bool:
        """Even a query can carry out what a private thread has read."""
        return not cls.is_read_only(accounts) or (private and not cls.endpoint(accounts).trusted)

    @classmethod
    def in_private_thread(cls, accounts: Accounts) -> list[Caution]:
        endpoint = cls.endpoint(accounts)
        message = (
            f"This conversation has seen your private data. {endpoint.label} is not trusted with "
            "it, so check that nothing in this call gives any away."
        )
        return [] if endpoint.trusted else [Caution(PRIVATE_DATA, message)]

    def steps(self, attempt: Attempt) -> Iterator[Step]:
        interrupted = "Countersign was interrupted while the server had the call."
        yield Step("call", partial(self._perform, attempt), lambda: self._unknown(interrupted))

    def _perform(self, attempt: Attempt) -> Outcome:
        try:
            result = self.send(attempt.accounts, attempt.commit)
        except CutOff as error:
            return self._unknown(str(error))
        words = (bounded(result.text),)
        if result.is_error:
            return Outcome(ActionStatus.FAILED, f"{self.headline()}: it reported an error.", words)
        return Outcome(ActionStatus.DONE, f"{self.headline()}: it answered.", words)

    def _unknown(self, reason: str) -> Outcome:
        summary = (
            f"{self.headline()}: it is not known what came of it. {reason} It is not sent again "
            "unless you say so."
        )
        return Outcome(ActionStatus.UNKNOWN, summary)


def outlasting_the_thread(accounts: Accounts) -> list[Caution]:
    """For text from a private thread that will be given to threads that are not."""
    asked_freely = [accounts.search, *(each for each in accounts.mcp.values() if each.read_only)]
    places = sorted({it.endpoint.place for it in asked_freely if it and not it.endpoint.trusted})
    message = (
        "This conversation has seen your private data. Later ones are given this text, and can "
        f"send it to {' or '.join(places)} without asking. Check that it gives nothing away."
    )
    return [Caution(PRIVATE_DATA, message)] if places else []


def bounded(text: str) -> str:
    more = len(text) - MAX_RESULT
    cut = f"\n[{more:,} more characters are left out.]" if more > 0 else ""
    return printable(text[:MAX_RESULT]) + cut if text.strip() else "(The answer is empty.)"
