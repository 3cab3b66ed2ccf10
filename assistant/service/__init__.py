"""The use cases. Pages, routes, commands and tasks all go through these modules."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar, Protocol, TypeVar

from pydantic import BaseModel

from assistant.access.delegates import Delegate
from assistant.accounts import Accounts
from assistant.errors import SettingsChanged
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import Action, Actor, Request
from assistant.ledger.store import Change
from assistant.team import Team

Answer = TypeVar("Answer", bound=BaseModel)


class Wakeups(Protocol):
    """Hints that there is work. They never raise, and may be lost or repeated."""

    def thread(self, thread_id: str) -> None: ...

    def actions(self) -> None: ...


class Channel(Protocol):
    """A way to reach the person when they are not looking at the inbox."""

    @property
    def key(self) -> str:
        """The same in every worker, and after a restart."""

    @property
    def name(self) -> str:
        """Fit for the log."""

    @property
    def content(self) -> bool:
        """Whether it may be told what the cards say."""

    def send(self, title: str, body: str) -> None:
        """Both are plain text. Raises Unavailable."""


class AskModel(Protocol):
    def __call__(
        self, model: str, instructions: str, text: str, answer: type[Answer], noun: str
    ) -> Answer:
        """One call of the team's model of that name, outside any request.

        Raises Refusal if it fails or gives no such answer, which the message calls by `noun`.
        """


@dataclass(frozen=True)
class Job:
    """Every worker runs it again and again, on a thread of its own."""

    name: str
    pause_seconds: float
    run: Callable[[], object]
    # Lets go of what it keeps between runs, when its settings are outdated or the worker stops.
    rest: Callable[[], None] = lambda: None


class Feature:
    """All that the core knows of a folder in `features`. Each overrides only what it needs."""

    # For a feature that starts requests: who it asks as, and how those requests differ.
    actor: ClassVar[Actor | None] = None
    label: ClassVar[str] = ""  # as in "asked by a routine"
    briefing: ClassVar[str] = ""  # what the agents are told with such a request

    def team(self, usual: Team) -> Team:
        """The agents that work on its requests."""
        return usual

    def instructions(self, service: "Service") -> str:
        """For the end of every agent's system prompt."""
        return ""

    def owners_words(self, service: "Service", tx: Transaction) -> Sequence[str]:
        """The owner's standing words to agents. A card that quotes them is no delegate's."""
        return ()

    def advice(self, tools: Collection[str], actions: Sequence[Action]) -> str:
        """For the next model call of an agent with these tools, given the request's actions."""
        return ""

    def on_proposed(self, service: "Service", tx: Transaction, action: Action) -> Action:
        """The new action, perhaps decided. Raising Invalid returns it to the model."""
        return action

    def on_pause(
        self, service: "Service", request: Request, shown: Collection[str]
    ) -> Callable[[Transaction], None]:
        """The agents wait for decisions. `shown` has the ids of the actions from before this run.

        This may read the accounts. What it returns is run in the transaction of the pause.
        """
        return lambda tx: None

    def before_first_step(self, service: "Service", action: Action) -> None:
        """The last look before an approved action begins, at every try. It may read the accounts.

        It may withdraw the action or send it back. If it raises, no step is taken in this try.
        """

    def check_delegated(self, service: "Service", tx: Transaction, action: Action) -> None:
        """A delegate has just made, edited or approved it. Raising Forbidden takes that back."""

    def on_restore(self, tx: Transaction) -> None:
        """A backup has just replaced the feature's tables."""

    def on_token_revoked(self, tx: Transaction, name: str, by: Actor) -> None:
        pass

    def has_actor(self, tx: Transaction, name: str) -> bool:
        """Whether anything of its own acts, or ever did, under this name."""
        return False

    def tidy(self, tx: Transaction, before: datetime) -> None:
        """Forget what ended before then."""

    def jobs(self, service: "Service", ask: AskModel | None) -> Sequence[Job]:
        """`ask` is None in basic mode."""
        return ()


@dataclass(frozen=True)
class Service:
    """What the use cases work with."""

    ledger: Ledger
    accounts: Accounts
    wake: Wakeups
    undo_delay: timedelta
    max_model_calls: int
    max_tokens: int | None  # for one request
    context_tokens: int  # for one call of a model
    retention: timedelta | None  # how long an ended request is kept
    channels: Sequence[Channel]
    pages_url: Callable[[], str]  # asked each time, since the pages may start after a worker
    remind_after: timedelta | None  # less than `expire_after`, and None without a channel
    expire_after: timedelta | None
    features: Sequence[Feature]
    check_change: Callable[
        ["Service", Transaction, Change], None
    ]  # holds delegates to their grants
    is_channel: Callable[[str], bool]  # whether notifications can be sent to a URL
    # Whether the saved settings have changed since it was made. Work then goes to its successor.
    outdated: Callable[[], bool] = lambda: False
    # From a setting's name to where the person changes it, as in "under Limits in Settings".
    where_set: Callable[[str], str] = lambda name: "in Settings"
    # Both are set on a service that has been narrowed to what this delegate may see.
    delegate: Delegate | None = None
    narrowed_from: "Service | None" = None

    @property
    def whole(self) -> "Service":
        """The owner's service, on which cards are worked out and stored."""
        return self.narrowed_from or self

    def check_settings(self) -> None:
        if self.outdated():
            raise SettingsChanged

    def feature_behind(self, origin: str | None) -> Feature | None:
        """The one that starts the requests of this origin. None for the owner and for tokens."""
        return next((it for it in self.features if it.actor and it.actor.name == origin), None)

    def instructions(self) -> str:
        return "\n\n".join(filter(None, (each.instructions(self) for each in self.features)))

    def on_proposed(self, tx: Transaction, action: Action) -> Action:
        for feature in self.features:
            action = feature.on_proposed(self, tx, action)
        return action

    def now(self) -> datetime:
        return self.local(self.ledger.clock())

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.accounts.owner.zone)

    @contextmanager
    def write(self, lease: Lease | None = None) -> Iterator[Transaction]:
        """Change the ledger, then wake workers for whatever that made due."""
        with self.ledger.write(lease) as tx:
            tx.work.check = partial(self.check_change, self, tx)
            yield tx
        if tx.work.actions:
            self.wake.actions()
        for thread_id in tx.work.threads:
            self.wake.thread(thread_id)
