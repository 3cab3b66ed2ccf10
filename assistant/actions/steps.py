"""The outward steps of an action. Each one's outcome is recorded, so a retry repeats none."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime

from assistant.accounts import Accounts
from assistant.ledger.database import Transaction
from assistant.ledger.records import Outcome


@dataclass(frozen=True)
class Attempt:
    """One try at carrying out an approved action."""

    key: str  # the same for every try, so that a Message-ID or a UID can be made of it
    accounts: Accounts
    now: datetime
    outcomes: Mapping[str, Outcome]  # of the steps so far, by name, from this try and earlier ones
    # A step calls this just before it does what cannot be taken back. It raises if another
    # worker has taken over, and tells whoever finds the action after a crash to `recover` the step.
    commit: Callable[[], None]
    # For a step whose effect is kept in the ledger's own database. It raises as `commit` does.
    write: Callable[[], AbstractContextManager[Transaction]]


@dataclass(frozen=True)
class Step:
    """`perform` may raise TryLater, or any error of the accounts."""

    name: str
    perform: Callable[[], Outcome]
    # What became of a try that was cut off after its commit. None means: safe to perform.
    recover: Callable[[], Outcome | None] = lambda: None
    minor: bool = False  # nobody else would miss it


class TryLater(Exception):
    """The step certainly had no effect, and the cause may pass."""
