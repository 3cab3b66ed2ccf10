"""What every kind of action provides."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import Any, ClassVar, Generic, Literal, Self, cast
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError
from typing_extensions import TypeVar

from assistant.accounts import Accounts
from assistant.accounts.contacts.directory import Ambiguous
from assistant.accounts.mail.compose import Letter
from assistant.accounts.missing import Part
from assistant.accounts.tools import ToolAnswer
from assistant.actions.cards import Card, Layout, Preview
from assistant.actions.fields import Context, Control, FormField, Option, control_of, form_field
from assistant.actions.steps import Step
from assistant.dates import UnclearTime
from assistant.errors import Conflict, Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Area, Caution, Effect, Request, Role
from assistant.owner import Owner

KINDS: "dict[str, type[Kind]]" = {}  # by tool


class Terms(BaseModel):
    """What the accounts and the settings add to the arguments, such as the sender.

    An edit cannot change these. If they change, an approval no longer holds. They are stored with
    the card, so a new field needs a default, and any other change a new version and `upgraded`.
    """

    model_config = ConfigDict(frozen=True)

    version: int = 1

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Stored terms of any version, as the present one."""
        fields, present = dict(stored), cls.model_fields["version"].default
        for version in range(fields.pop("version", 1), present):
            fields = cls.upgraded(fields, version)
        return cls.model_validate(fields)

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """The fields of that version, as the next one has them."""
        return fields

    def agrees_with(self, seen: Self) -> bool:
        """A field that is newer than a card is no news, as that card's steps go by its default."""
        return all(getattr(self, name) == getattr(seen, name) for name in seen.model_fields_set)


T = TypeVar("T", bound=Terms, default=Any)


class Unclear(Invalid):
    """The arguments can mean several things, and only the person can say which."""

    code = "unclear"

    def __init__(self, fields: Mapping[str, str], question: str) -> None:
        super().__init__(fields)
        self.question = question


class Irreversible(Conflict):
    """A finished action cannot be taken back. The message says why."""

    code = "irreversible"


class Kind(BaseModel, Generic[T]):
    """The arguments of a tool that waits for a person. The docstring is what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: ClassVar[str]
    noun: ClassVar[str]  # its label, on cards and in the history
    plural: ClassVar[str] = ""  # as in "Blocks new events", if the noun's own plural will not do
    icon: ClassVar[str] = "other"  # a name in the pages' icons.html
    layout: ClassVar[Layout] = "other"
    role: ClassVar[Role] = Role.FOLLOWER
    area: ClassVar[Area | None] = None  # the grant that covers it; None is the owner's alone
    decisions: ClassVar[tuple[str, ...]] = ("approve", "edit", "reject")
    terms_type: ClassVar[type[Terms]] = Terms
    # Actions that name the same lease are reviewed and performed one at a time.
    lease: ClassVar[str | None] = None
    # Whether its proposal, its refusal or its outcome can hold mail, events or contacts.
    reads_accounts: ClassVar[bool] = True
    # Whether its arguments go to a tool's server, whose answer then stands in its receipt.
    calls_server: ClassVar[bool] = False
    can_be_set_for_later: ClassVar[bool] = False
    # Whether an address that is known from nowhere is a reason to look twice.
    warns_of_strangers: ClassVar[bool] = True
    # Whether it puts new words into its account, which may be taken from any mail read before.
    written_from_reading: ClassVar[bool] = False
    # The parts of accounts that only add warnings to its card. Once it is approved, it neither
    # waits nor comes back because one of them is away.
    does_without: ClassVar[tuple[Part, ...]] = ()
    # Whether an agent can have it as a tool. The other kinds only finish what one of those began.
    for_agents: ClassVar[bool] = True
    # Only for a kind that does this and nothing besides. A rule of that type may then approve it.
    category: ClassVar[Literal["events", "filing", "mail", "replies"] | None] = None

    # The codes of the warnings that `check` gives, which stay on the card through every edit.
    check_codes: ClassVar[tuple[str, ...]] = ()

    _terms: T = PrivateAttr()
    _card: Card | None = PrivateAttr(None)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "tool" in vars(cls) and KINDS.setdefault(cls.tool, cls) is not cls:
            raise TypeError(f"Two kinds of action are called {cls.tool}. Rename one.")

    @classmethod
    def needs_decision(cls, accounts: Accounts, *, private: bool) -> bool:
        """In a thread that is private or not. A kind that can say no implements `look_up`."""
        return True

    @classmethod
    def is_read_only(cls, accounts: Accounts) -> bool:
        return False

    @classmethod
    def returns_private_data(cls, accounts: Accounts) -> bool:
        return cls.reads_accounts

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
            if all(isinstance(cause, Ambiguous | UnclearTime) for cause in causes):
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
        terms, warnings = kind.under(cast(T, cls.terms_type.read(seen.terms))).look(accounts)
        return kind.under(terms), warnings

    @classmethod
    def essence(cls, args: Mapping[str, Any]) -> object:
        """The arguments without what makes no difference: spacing, and people's order and case."""
        return {
            name: sorted(str(each).lower() for each in value)
            if isinstance(value, list)
            else str(value).split()
            for name, value in args.items()
        }

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def resolved(self) -> dict[str, Any]:
        """Arguments that the terms have fixed, for the API's clients. No model is told them."""
        return {}

    def under(self, terms: T) -> Self:
        """These arguments with their terms. Every method but `look` may rely on having them."""
        whole = self.model_copy()
        whole._terms, whole._card = terms, None
        return whole

    @property
    def terms(self) -> T:
        return self._terms

    @property
    def seen(self) -> T | None:
        """The terms of the card, if there is one yet."""
        return getattr(self, "_terms", None)

    def look(self, accounts: Accounts) -> tuple[T, list[Caution]]:
        """The terms and the warnings as the accounts stand now, never from a cache.

        This is asked again just before carrying out. Other terms, or a warning that the person
        has not seen, send the action back to them. A kind with terms of its own overrides this.
        """
        return cast(T, self.terms_type()), []

    def after_reading(self, accounts: Accounts, read: Sequence[str]) -> Self:
        """A model's call, with what it leaves open settled by the accounts whose mail it read."""
        return self

    def acts_in(self, accounts: Accounts) -> list[str]:
        """The names of the accounts without which it cannot be carried out."""
        own, mail = getattr(self.terms, "account", ""), getattr(self, "message_id", "")
        return [*([own] if own else []), *([accounts.of_message(mail).name] if mail else [])]

    def up_to_date(self, accounts: Accounts) -> Self:
        """Itself with the choices that the settings give now, which its terms may be older than."""
        return self

    def caught_up(self, accounts: Accounts, done: Sequence[Effect], now: datetime) -> Self:
        """Itself under terms that take in what its plan has done, if its card stays the same."""
        return self

    def foreseen(self, seen: T, edited: Collection[str]) -> bool:
        """Whether the terms differ from those seen only by what an edit of these fields chose."""
        return self.terms.agrees_with(seen)

    @abstractmethod
    def headline(self) -> str:
        """The action in one line."""

    @abstractmethod
    def preview(self, now: datetime) -> Preview:
        """`now` is in the owner's zone."""

    def card(self, now: datetime) -> Card:
        """It is worked out once, and again only when its preview has gone out of date."""
        card = self._card
        if card is None or (card.preview.until and card.preview.until <= now):
            lists = tuple(self._fields(now.tzinfo, lambda control: control.is_list))
            card = Card(self.headline(), self.preview(now), tuple(self.people()), lists)
            self._card = card
        return card

    def form(self, zone: ZoneInfo) -> list[FormField]:
        """The arguments as text fields, for the edit page and the terminal."""
        return self._fields(zone, lambda control: control is not Control.NONE)

    def _fields(self, zone: tzinfo | None, wanted: Callable[[Control], bool]) -> list[FormField]:
        values, typed, offered = self.arguments(), self.as_typed(), self.options()
        return [
            form_field(name, info, values[name], zone, typed.get(name), (*offered.get(name, ()),))
            for name, info in type(self).model_fields.items()
            if wanted(control_of(info))
        ]

    def options(self) -> Mapping[str, Sequence[Option]]:
        """By field, what the terms offer for a choice, a list of files or a list of ticks."""
        return {}

    def as_typed(self) -> Mapping[str, str | date]:
        """The text for those fields of the edit form that should not show their stored value."""
        return {}

    def people(self) -> list[str]:
        """Everyone who is written to."""
        return []

    def letter(self) -> Letter | None:
        """The mail that it consists of, if it is a mail."""
        return None

    def filing(self) -> tuple[str, Sequence[str]] | None:
        """The folder and the ids of the mails that it moves there, if it files mail."""
        return None

    def amounts_to(self) -> Sequence[str]:
        """Other tools that would do the same, and whose blocks therefore hold for it too."""
        return ()

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        """Warnings that void no approval. They are asked for at every view, so must be cheap."""
        return []

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterable[Caution]:
        """Warnings for a new card, from the ledger. Raising Invalid returns it to the model."""
        return ()

    def steps(self) -> Sequence[Step]:
        """What an approval sets going, in order. Made of the arguments and the terms alone."""
        return ()

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> "Kind":
        """The arguments for what this action, which is partly done, did not do."""
        raise Conflict("The rest of this cannot be made into a card. Ask for it anew.")

    def irreversible(self, action: Action) -> str:
        """Why this finished action can never be taken back, or "" if `reverse` may find a way.

        It is asked for at every view, so must be cheap. A kind overrides both or neither.
        """
        if self.calls_server:
            return "A call that has reached a tool cannot be recalled."
        if self.people():
            return "A sent mail cannot be recalled."
        return "Countersign cannot take this back."

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> "Kind":
        """What takes back this action, which is done or partly done. Or it raises Irreversible.

        The result has the same `area`. Its `look` makes the card and comes again before the write,
        so that is where it refuses a thing that has changed since. It may be given `under` terms,
        which `look` then finds in `seen`.
        """
        raise Irreversible(self.irreversible(action))

    def behind(self, others: Mapping[str, "Kind"]) -> Self:
        """This reverse, given that `others` go first: those of later actions, by the actions' ids.

        If it needs some of them done, its terms name their actions under `comes_after`.
        """
        return self

    def look_up(self, accounts: Accounts) -> ToolAnswer:
        """Do it at once, where it needs no decision."""
        raise NotImplementedError


def agents_kinds() -> dict[str, type[Kind]]:
    return {tool: kind for tool, kind in KINDS.items() if kind.for_agents}


def plural(noun: str) -> str:
    if noun.endswith("y"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("ch") else f"{noun}s"
