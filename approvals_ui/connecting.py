"""What the settings page needs of the process that serves it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from assistant.accounts.naming import MAIN
from assistant.errors import Invalid
from assistant.team.providers import Provider

TICKET = "ticket"  # among the answers, it stands for a key that was typed before
ACCOUNT = "account"  # and this is the name of an account that is being added


@dataclass(frozen=True)
class Question:
    name: str  # the setting's name, if the answer is saved as a setting
    label: str
    hint: str = ""
    optional: bool = False
    secret: bool = False
    server: bool = False
    part: str | None = None  # if set, it is asked only when this part is being connected
    control: Literal["text", "lines", "number", "zone", "hours", "days"] = "text"  # on a page
    aside: bool = False  # connecting does not need it, so a script that pipes answers is not asked


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    note: str
    questions: tuple[Question, ...]
    servers: Mapping[str, str]  # by part, an address with room for the answers
    sign_in: str = ""  # the provider at whose own pages the owner signs in, if any
    steps: tuple[str, ...] = ()  # what to do before answering
    provider: Provider | None = None  # of a model, whose name is then the last question

    @property
    def server_question(self) -> Question | None:
        return next((each for each in self.questions if each.server), None)

    def asks(self, parts: Collection[str]) -> tuple[Question, ...]:
        return tuple(each for each in self.questions if not each.part or each.part in parts)

    def check_parts(self, parts: Collection[str]) -> None:
        if set(parts) - self.servers.keys() or (self.servers and not parts):
            offered = ", ".join(self.servers)
            fix = f"Choose one or more of {offered}." if offered else "This preset has none."
            raise Invalid({"parts": fix})

    def showable(self, answers: Mapping[str, str]) -> dict[str, str]:
        """The answers that may be shown again."""
        texts = {each: answers.get(each.name, "") for each in self.questions if not each.secret}
        return {q.name: without_login(text) if q.server else text for q, text in texts.items()}


@dataclass(frozen=True)
class Listing:
    """The models of a server that can chat. The names are the server's text."""

    names: Sequence[str] = ()
    note: str = ""  # why there are none


@dataclass(frozen=True)
class Check:
    part: str
    title: str
    ok: bool
    detail: str  # what is there, or the cause and the fix
    account: str | None = None  # None for what holds for all accounts


@dataclass(frozen=True)
class SetupResult:
    checks: Sequence[Check]
    notes: Sequence[str] = ()

    @property
    def saved(self) -> bool:
        return all(check.ok for check in self.checks)


@dataclass(frozen=True)
class DeviceCode:
    url: str  # where it is entered
    code: str


@dataclass(frozen=True)
class Advice:
    sign: str  # what the provider's page shows
    words: str
    letter: str = ""  # to send to someone


@dataclass(frozen=True)
class Consent:
    """A sign-in at a provider that is under way, and what was entered for it."""

    url: str
    answered: bool
    preset: Preset
    parts: Sequence[str]
    answers: Mapping[str, str]
    advice: Sequence[Advice]
    takes_code: bool
    code: DeviceCode | None  # once one has been asked for


@dataclass(frozen=True)
class Connection:
    part: str
    title: str
    description: str
    saved: bool  # only what is saved can be disconnected
    preset: Preset | None  # the one that it is connected by
    remarks: Sequence[str]  # on what is missing, and on what Settings cannot change


@dataclass(frozen=True)
class AccountOverview:
    name: str
    email: str | None
    fault: str | None  # why it is away while the others work
    connections: Sequence[Connection]

    def replaced_by(self, parts: Collection[str]) -> list[Connection]:
        return [each for each in self.connections if each.preset and each.part in parts]

    @property
    def in_use(self) -> bool:
        return any(each.preset for each in self.connections)

    @property
    def summary(self) -> str:
        """Its address and its servers, each once."""
        servers = (each.description for each in self.connections if each.preset)
        return "; ".join(dict.fromkeys(filter(None, (self.email, *servers))))


@dataclass(frozen=True)
class Overview:
    accounts: Mapping[str, AccountOverview]  # the first one first
    model: Connection
    faults: Sequence[str]  # any of these holds all work
    notes: Sequence[str]

    @property
    def several(self) -> bool:
        return len(self.accounts) > 1

    @property
    def connections(self) -> list[Connection]:
        """The first account's, and the model."""
        return [*self.accounts[MAIN].connections, self.model]


class Setup(Protocol):
    """The settings as they are saved, for one account. A bad answer raises Invalid."""

    presets: Mapping[str, Preset]
    account: str

    def of_account(self, name: str) -> "Setup":
        """Raises NotFound."""

    def adding(self) -> "Setup":
        """For a new account. Its presets ask for its name, and the first to be saved adds it."""

    def overview(self) -> Overview:
        """Of all accounts."""

    def removal(self, name: str) -> list[str]:
        """What removing that account would do. Raises Refusal if it cannot be removed."""

    def remove(self, name: str) -> list[str]:
        """Returns what the owner should know."""

    def answers(self, preset: Preset, parts: Collection[str]) -> dict[str, str]:
        """The answers that the present settings suggest."""

    def remarks(self, preset: Preset) -> list[str]:
        """What to know before answering: where a key will go, and which answers are overridden."""

    def keep_key(self, preset: Preset, answers: Mapping[str, str]) -> str:
        """A ticket that stands for the typed key in later answers, or "" if there is no key."""

    def models(self, preset: Preset, answers: Mapping[str, str]) -> Listing:
        """Ask the server. It needs every answer but the model's name."""

    def connect(
        self, preset: Preset, parts: Collection[str], answers: Mapping[str, str], return_to: str
    ) -> SetupResult | Consent:
        """Test, and save what works. After a sign-in, a browser goes to `return_to`."""

    def consent(self) -> Consent: ...

    def ask_for_code(self) -> Consent:
        """For signing in on any device. The link goes on working."""

    def finish(self, pasted: str) -> SetupResult:
        """Go on with `connect` once the provider has answered."""

    def choose_calendars(self, default: str | None, busy: Mapping[str, bool]) -> list[str]:
        """By name. None leaves the default as it is. Returns what the owner should know."""

    def disconnect(self, name: str) -> list[str]: ...

    def connect_telegram(self, token: str) -> SetupResult:
        """Test the bot's token, and save it if it works."""

    def disconnect_telegram(self) -> list[str]: ...

    def doctor(self, account: str | None = None) -> list[Check]:
        """Everything, or one account."""

    def test(self, name: str) -> list[Check]:
        """One part, as it is saved."""

    def adopt_zone(self, name: str, *, in_use: bool) -> str:
        """A new home with no time zone takes a browser's. Returns what to tell the owner."""


def without_login(address: str) -> str:
    """Also for an address that is not valid, such as one whose password holds a slash."""
    rest = re.sub(r"^\w+://", "", address)
    scheme = address.removesuffix(rest)
    # An @ in the path is part of the address, unless what comes before cannot be a host and port.
    host, slash, path = rest.partition("/")
    if re.fullmatch(r"(.*@)?(\[.*\]|[^:]*)(:\d+)?", host):
        return scheme + host.rpartition("@")[2] + slash + path
    return scheme + rest.rpartition("@")[2]
