"""What every kind of action provides."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError
from typing_extensions import TypeVar

from assistant.accounts import Accounts
from assistant.accounts.contacts.directory import Ambiguous
from assistant.actions.fields import Context, Control
from assistant.actions.steps import Attempt, Step
from assistant.dates import UnclearHour
from assistant.errors import Invalid
from assistant.ledger.records import Caution, Effect


class Terms(BaseModel):
    """What the accounts and the settings add to the arguments, such as the sender.

    An edit cannot change these. If they change, an approval no longer holds.
    """

    model_config = ConfigDict(frozen=True)


T = TypeVar("T", bound=Terms, default=Any)


@dataclass(frozen=True)
class Fact:
    label: str
    text: str
    was: str = ""  # what the text replaces
    message_id: str = ""  # the mail that the text stands for


@dataclass(frozen=True)
class Preview:
    """What a card shows, on the page, in the terminal and through the API."""

    title: str = ""
    facts: tuple[Fact, ...] = ()
    text: str = ""
    quoted: str = ""  # other people's words that go along with it
    original: str = ""  # the id of the mail that it answers or passes on


class Unclear(Invalid):
    """The arguments can mean several things, and only the person can say which."""

    def __init__(self, fields: Mapping[str, str], question: str) -> None:
        super().__init__(fields)
        self.question = question


class Kind(BaseModel, Generic[T]):
    """The arguments of a tool that waits for a person. The docstring is what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: ClassVar[str]
    noun: ClassVar[str]
    decisions: ClassVar[tuple[str, ...]] = ("respond", "reject")
    terms_type: ClassVar[type[Terms]] = Terms
    _terms: T = PrivateAttr()

    @classmethod
    def quotes_others(cls) -> bool:
        """Whether its outcome holds words that anyone may have written, as a mail or an event."""
        return any(Control.NONE in field.metadata for field in cls.model_fields.values())

    @classmethod
    def resolve(
        cls,
        args: Mapping[str, Any],
        anchor: datetime,
        accounts: Accounts | None = None,
        *,
        editing: Mapping[str, Any] | None = None,
    ) -> Self:
        """Check the arguments. Phrases become times as seen from `anchor`, and names addresses.

        `editing` holds the stored arguments of the card that these are to replace.
        """
        try:
            return cls.model_validate(args, context=Context(anchor, accounts, editing))
        except ValidationError as error:
            invalid = Invalid.from_validation(error)
            causes = [fault.get("ctx", {}).get("error") for fault in error.errors()]
            if all(isinstance(cause, Ambiguous | UnclearHour) for cause in causes):
                raise Unclear(invalid.fields, " ".join(map(str, causes))) from None
            advice = f"There is no such field. Use: {', '.join(cls.model_fields)}."
            unknown = [
                each["loc"][0] for each in error.errors() if each["type"] == "extra_forbidden"
            ]
            raise Invalid(invalid.fields | dict.fromkeys(map(str, unknown), advice)) from None

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        """What a card becomes with these changes, under its terms, and its warnings."""
        kind = cls.resolve({**seen.args, **changes}, now, accounts, editing=seen.args)
        terms, warnings = kind.look(accounts)
        return kind.under(terms.model_dump(mode="json")), warnings

    @classmethod
    def essence(cls, args: Mapping[str, Any]) -> object:
        """The arguments without what makes no difference: spacing, and people's order and case."""
        return {
            name: sorted(map(str.lower, value)) if isinstance(value, list) else str(value).split()
            for name, value in args.items()
        }

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def under(self, terms: Mapping[str, Any]) -> Self:
        """These arguments with their terms. Every method but `look` may rely on having them."""
        whole = self.model_copy()
        whole._terms = self.terms_type.model_validate(terms)  # type: ignore[assignment]
        return whole

    @property
    def terms(self) -> T:
        return self._terms

    @abstractmethod
    def look(self, accounts: Accounts) -> tuple[T, list[Caution]]:
        """The terms and the warnings as the accounts stand now, never from a cache.

        This is asked again just before carrying out. Other terms, or a warning that the person
        has not seen, send the action back to them.
        """

    @abstractmethod
    def headline(self) -> str:
        """The action in one line."""

    @abstractmethod
    def preview(self, now: datetime) -> Preview:
        """`now` is in the owner's zone."""

    def as_typed(self) -> dict[str, str]:
        """The text for those fields of the edit form that should not show their stored value."""
        return {}

    def people(self) -> list[str]:
        """Everyone who is written to."""
        return []

    def notices(self, now: datetime) -> list[Caution]:
        """Warnings that come with the passing of time, worked out whenever the card is shown."""
        return []


class Outward(Kind[T], Generic[T]):
    """An action that changes something outside Countersign."""

    decisions = ("approve", "edit", "reject")
    # Actions that name the same lease are reviewed and performed one at a time.
    lease: ClassVar[str | None] = None

    @abstractmethod
    def steps(self, attempt: Attempt) -> Iterator[Step]:
        """The outward steps, in order. Each has its outcome before the next is asked for."""
