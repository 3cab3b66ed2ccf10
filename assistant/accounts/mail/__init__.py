"""What Countersign needs of a mailbox and of a way to send."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class SentMail:
    to: str
    cc: str
    subject: str
    body: str
    date: datetime | None
    delivery: str  # what Countersign recorded when it filed the copy; empty for other mail


class Mailbox(Protocol):
    def file_sent(self, key: str, content: bytes, delivery: str, now: datetime) -> None:
        """Keep a copy in the Sent folder, unless the one with this key is there already."""

    def sent(self, offset: int, limit: int) -> list[SentMail]:
        """Newest first."""


class NotSent(Exception):
    """The server certainly did not take the mail."""

    def __init__(self, reason: str, *, transient: bool) -> None:
        super().__init__(reason)
        self.transient = transient


class MaybeSent(Exception):
    """The server had the whole mail and did not say whether it took it."""


@dataclass(frozen=True)
class Handover:
    accepted: Sequence[str]
    refused: Mapping[str, str]  # each address, with the server's words
    reply: str


class Transport(Protocol):
    def send(
        self, sender: str, recipients: Sequence[str], content: bytes, commit: Callable[[], None]
    ) -> Handover:
        """Call `commit` just before the point of no return. If it raises, nothing is sent."""
