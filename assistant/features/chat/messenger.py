"""What a chat service has to provide. Another service is one module that implements `Messenger`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from assistant.errors import Refusal, Unavailable

# Other people's words are `quoted` within a line, or a `block` of lines. The service must show
# those in a face of their own, and make nothing in them a link, a mention or a command.
Style = Literal["plain", "strong", "quoted", "block"]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = "plain"


@dataclass(frozen=True)
class Button:
    label: str
    data: str  # at most 64 bytes, which come back with a press


@dataclass(frozen=True)
class Message:
    spans: tuple[Span, ...]
    buttons: tuple[tuple[Button, ...], ...] = ()  # in rows
    wants_reply: bool = False  # it can then have no buttons


@dataclass(frozen=True)
class Sender:
    chat: str
    person: str
    name: str  # as they call themselves
    private: bool  # whether the chat is theirs alone


@dataclass(frozen=True)
class Update:
    """Something has happened. A plain one is of a kind that means nothing here."""

    id: str


@dataclass(frozen=True)
class Said(Update):
    sender: Sender
    text: str
    form: Literal["typed", "edited", "forwarded", "other"]  # the last is a photo or a voice, say
    reply_to: str | None  # the id of a message


@dataclass(frozen=True)
class Pressed(Update):
    sender: Sender
    message_id: str
    data: str
    receipt: str  # by which it is acknowledged


@dataclass(frozen=True)
class Identity:
    name: str
    link: str  # with a code added, it opens the chat and sends "/start CODE"


class Outage(Unavailable):
    """Nothing gets through for now."""

    def __init__(self, message: str, *, wait_seconds: float = 0, mendable: bool = False) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds  # that the service has asked for
        self.mendable = mendable  # by the owner, and it will not pass by itself


class Declined(Refusal):
    """The service will never take this one call, as for a message that has been deleted."""


class Messenger(Protocol):
    """Every call has a deadline, is tried once, and raises only `Outage` or `Declined`."""

    name: str  # the history's `via`
    title: str

    @property
    def key(self) -> str:
        """Stands for the bot and its secret. A pairing holds for one key."""

    def identify(self) -> Identity:
        """It also checks that the bot can be listened to."""

    def receive(self, handled: Update | None, wait_seconds: int) -> Sequence[Update]:
        """Any update may come again, until it or a later one has been passed as `handled`."""

    def fits(self, message: Message) -> bool:
        """Whether it would be shown whole."""

    def send(self, chat: str, message: Message, *, quiet: bool = False) -> str:
        """Returns the message's id."""

    def edit(self, chat: str, message_id: str, message: Message) -> None: ...

    def acknowledge(self, press: Pressed, text: str, *, alert: bool) -> None:
        """An alert stays until it is dismissed."""

    def show_activity(self, chat: str) -> None: ...

    def offer_commands(self, commands: Mapping[str, str]) -> None:
        """By name, what each does."""
