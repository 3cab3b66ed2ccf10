"""What every kind of action provides."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from assistant.accounts import Accounts
from assistant.errors import Invalid
from assistant.ledger.records import ActionStatus, Caution, Receipt


@dataclass(frozen=True)
class Attempt:
    """One try at carrying out an approved action."""

    key: str  # the same for every try, so that a Message-ID or a UID can be made of it
    accounts: Accounts
    terms: Mapping[str, Any]
    now: datetime
    # Call this just before the step that cannot be taken back. It raises if another worker
    # has taken over, and tells whoever finds the action after a crash to `recover` it.
    commit: Callable[[], None]


@dataclass(frozen=True)
class Outcome:
    status: ActionStatus
    receipt: Receipt
    reached: tuple[str, ...] = ()  # the addresses that the effect is known to involve


class TryLater(Exception):
    """Nothing happened, and the cause may pass."""


class Kind(BaseModel):
    """The arguments of a tool that waits for a person. The docstring is what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: ClassVar[str]
    noun: ClassVar[str]
    decisions: ClassVar[tuple[str, ...]] = ("respond", "reject")

    @classmethod
    def resolve(cls, args: Mapping[str, Any], anchor: datetime) -> Self:
        """Check the arguments, and turn phrases into times as seen from `anchor`."""
        try:
            return cls.model_validate(args, context=anchor)
        except ValidationError as error:
            raise Invalid.from_validation(error) from None

    @abstractmethod
    def headline(self) -> str:
        """The action in one line."""

    def people(self) -> list[str]:
        """Every address that the action involves."""
        return []

    def terms(self, accounts: Accounts) -> dict[str, Any]:
        """What the settings add to the effect. If it changes, an approval no longer holds."""
        return {}

    def review(self, accounts: Accounts) -> list[Caution]:
        """Warnings from the accounts. One that the person has not seen voids an approval."""
        return []

    def notices(self, now: datetime) -> list[Caution]:
        """Warnings that come with the passing of time, worked out whenever the card is shown."""
        return []


class Outward(Kind):
    """An action that changes something outside Countersign."""

    decisions = ("approve", "edit", "reject")
    waits_for_undo: ClassVar[bool] = False
    # Actions that name the same lease are reviewed and performed one at a time.
    lease: ClassVar[str | None] = None

    @abstractmethod
    def perform(self, attempt: Attempt) -> Outcome:
        """Carry the action out, or raise TryLater."""

    @abstractmethod
    def recover(self, attempt: Attempt) -> Outcome:
        """Finish an attempt that was cut off after its commit, without a second effect."""
