"""What web searches and MCP calls share: arguments go to a server, and a result comes back."""

from abc import abstractmethod
from typing import Generic

from typing_extensions import TypeVar

from assistant.accounts import Accounts
from assistant.accounts.connecting import Start
from assistant.accounts.tools import Endpoint, ToolAnswer
from assistant.actions.fields import printable
from assistant.actions.kind import Kind, Terms
from assistant.actions.steps import Attempt, Step
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Caution, Request

MAX_RESULT = 10_000
PRIVATE_DATA = "private_data"


class CallTerms(Terms):
    place: str
    fingerprint: str


T = TypeVar("T", bound=CallTerms, default=CallTerms)


class Call(Kind[T], Generic[T]):
    """Its receipt's steps are the server's words."""

    icon = "call"
    layout = "call"
    reads_accounts = False
    calls_server = True
    check_codes = (PRIVATE_DATA,)

    @classmethod
    @abstractmethod
    def endpoint(cls, accounts: Accounts) -> Endpoint:
        """Raises if it has left the configuration."""

    @abstractmethod
    def send(self, accounts: Accounts, start: Start) -> ToolAnswer: ...

    @classmethod
    def quotes_others(cls) -> bool:
        return True

    @classmethod
    def needs_decision(cls, accounts: Accounts, *, private: bool) -> bool:
        """Even a query can carry out what a private thread has read."""
        return not cls.is_read_only(accounts) or (private and not cls.endpoint(accounts).trusted)

    def look_up(self, accounts: Accounts) -> ToolAnswer:
        self.look(accounts)
        return self.send(accounts, lambda: None)

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> list[Caution]:
        endpoint = self.endpoint(accounts)
        message = (
            f"This conversation has seen your private data. {endpoint.label} is not trusted with "
            "it, so check that nothing in this call gives any away."
        )
        exposed = tx.threads.is_private(request.thread_id) and not endpoint.trusted
        return [Caution(PRIVATE_DATA, message)] * exposed

    def steps(self) -> list[Step]:
        doubt = f"{self.headline()}: it is not known what came of it. Only you can send it again."
        return [Step("call", self._perform, repeatable=False, doubt=doubt)]

    def _perform(self, attempt: Attempt) -> Outcome:
        result = self.send(attempt.accounts, attempt.start)
        words = (bounded(result.text),)
        if result.is_error:
            return Outcome(StepState.FAILED, f"{self.headline()}: it reported an error.", words)
        return Outcome(StepState.DONE, f"{self.headline()}: it answered.", words)


def bounded(text: str) -> str:
    more = len(text) - MAX_RESULT
    cut = f"\n[{more:,} more characters are left out.]" if more > 0 else ""
    return printable(text[:MAX_RESULT]) + cut if text.strip() else "(The answer is empty.)"
