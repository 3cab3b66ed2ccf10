"""What Countersign needs of a mailbox and of a way to send."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from assistant.accounts.connecting import AccountError, Declined, Start, Unreachable
from assistant.accounts.contacts import Person
from assistant.accounts.naming import MAIN
from assistant.errors import Refusal

if TYPE_CHECKING:
    from assistant.accounts.mail.watching import Incoming, Watch

T = TypeVar("T")

# Wherever a folder is named, one of these stands for whatever the server calls that folder.
FolderRole = Literal["inbox", "sent", "archive", "trash", "drafts", "junk"]


@dataclass(frozen=True)
class Folder:
    name: str
    role: FolderRole | None = None


class Flag(StrEnum):
    """What a mailbox notes about a copy of a message. The values are Maildir's letters."""

    SEEN = "S"
    FLAGGED = "F"
    ANSWERED = "R"
    FORWARDED = "P"
    DRAFT = "D"


@dataclass(frozen=True)
class Summary:
    """A message as a list shows it. Its id survives a move between folders."""

    id: str
    folder: Folder
    sender: Person | None
    to: tuple[Person, ...]
    cc: tuple[Person, ...]
    subject: str
    date: datetime | None  # always with a zone
    flags: frozenset[Flag]
    has_files: bool
    bulk: bool  # its headers say that it went to many, as a newsletter's do
    automatic: str  # one of the kinds in `automatic`; empty for a person's mail
    links: frozenset[str]  # messages that share one of these are in the same thread
    delivery: str = ""  # what Countersign recorded when it filed the copy; empty for other mail
    on_behalf_of: Person | None = None  # as in Heading
    reply_to: tuple[Person, ...] = ()
    has_calendar: bool = False  # one of its parts is in iCalendar, as an invitation's is
    scheduling: bool = False  # that part is labelled as an invitation, a reply or the like
    account: str = MAIN
    mirrored: bool = False  # its folder only shows mail of other folders, as Gmail's All Mail does

    @property
    def unread(self) -> bool:
        return Flag.SEEN not in self.flags

    @property
    def flagged(self) -> bool:
        return Flag.FLAGGED in self.flags

    @property
    def answered(self) -> bool:
        return Flag.ANSWERED in self.flags


@dataclass(frozen=True)
class Attachment:
    name: str
    content_type: str
    content: bytes = field(repr=False)
    parameters: Mapping[str, str] = field(default_factory=dict)  # its charset and method
    id: str = field(default="", compare=False)  # by which `Accounts.attachment` gives it again
    content_id: str = ""  # by which a mail's HTML shows it as a picture


@dataclass(frozen=True)
class Unsubscribing:
    """The ways off a list that a mail names (RFC 2369). A stranger wrote them."""

    links: tuple[str, ...] = ()  # http:, https: and mailto:
    one_click: bool = False  # RFC 8058
    signed: bool = False  # a DKIM signature claims to cover both headers; it is not verified


@dataclass(frozen=True)
class Message:
    summary: Summary
    message_id: str  # with its angle brackets; empty if the sender gave none
    references: tuple[str, ...]  # of the messages that it answers, oldest first
    text: str  # all that a mail program would show
    html: str  # as the sender wrote it, so not safe to show
    attachments: tuple[Attachment, ...]
    received_at: datetime | None = None  # by the last server that passed it on
    pictures: tuple[Attachment, ...] = ()  # that the HTML shows, and so no attachments
    bcc: tuple[Person, ...] = ()  # only the owner's own copies and drafts have any
    delivered_to: tuple[str, ...] = ()  # the addresses for which servers took it
    unsubscribing: Unsubscribing = Unsubscribing()


@dataclass(frozen=True)
class Query:
    """A message must match every part. Texts match in any case, and quoted words in a row."""

    words: str = ""  # each of them, in the subject, the people or the text
    sender: str = ""  # a name or an address, or part of one
    recipient: str = ""
    since: date | None = None
    before: date | None = None
    unread: bool | None = None
    folder: str = ""  # without one, every folder but trash and junk
    subject: str = ""
    zone: tzinfo = UTC  # whose days `since` and `before` are
    flagged: bool | None = None
    bulk: bool | None = None
    has_files: bool | None = None
    has_calendar: bool | None = None
    account: str = ""  # only a mailbox that spans several heeds it


@dataclass(frozen=True)
class Found:
    items: tuple[Summary, ...]
    more: bool
    total: int  # of all pages
    unreadable: tuple[str, ...] = ()  # each message that could not be read, with the cause


# One copy of a message: its id, and then what tells its folder and its flags.
Whereabouts = tuple[Any, ...]


@dataclass(frozen=True)
class Difference:
    """Between what a query matched at an earlier look, and what it matches now."""

    state: frozenset[Whereabouts]  # to ask with next time
    outdated: frozenset[str]  # the ids of the messages that have come, gone, moved or been marked
    items: tuple[Summary, ...]  # those of them that match now, as a search would give them
    unreadable: tuple[str, ...]  # as in Found


@dataclass(frozen=True)
class News:
    cursor: str  # to ask with next time
    items: tuple["Incoming", ...]  # in the order in which they came
    first: bool  # the watch begins here, and the items are recent mail that is there already


class Mailbox(Protocol):
    """Reading marks nothing as read. A missing message or folder raises NotFound."""

    def folders(self) -> list[Folder]: ...

    def stamp(self) -> str:
        """It differs once a mail has come, gone or been marked. Empty if that cannot be told."""

    def search(self, query: Query, offset: int, limit: int) -> Found:
        """Newest first."""

    def difference(self, query: Query, state: frozenset[Whereabouts]) -> Difference:
        """For a query without `words`. From an empty state, it gives all that match."""

    def snippets(self, message_ids: Sequence[str]) -> dict[str, str]:
        """How the text of each begins, in one line. A message that has gone is left out."""

    def calendar_parts(self, message_ids: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """The iCalendar texts of messages that a search has just found. Each is read only once."""

    def read(self, message_id: str) -> Message: ...

    def read_each(self, message_ids: Sequence[str], take: Callable[[Message], T]) -> dict[str, T]:
        """What `take` keeps of each. One that `read` would fail on is left out."""

    def source(self, message_id: str) -> bytes:
        """The message as it is stored."""

    def thread(self, message_id: str) -> list[Summary]:
        """The conversation that the message is part of, oldest first, as it is now."""

    def news(self, role: FolderRole, cursor: str | None) -> News:
        """What has come into the folder since the cursor, and reached the account during the watch.

        A message may be given again. Without a cursor of this account's, a watch begins.
        """

    def watch(self, roles: Sequence[FolderRole]) -> "Watch":
        """A cheap way to learn when `news` of these folders is worth asking for."""

    def locate(
        self, message_ids: Sequence[str], *, quick: bool = False
    ) -> dict[str, list[Summary]]:
        """Every copy of each message as it is now, with the one that stands for it first.

        A message that has gone is left out. If `quick`, a further copy of a message that has not
        moved may be missed.
        """

    def make_folder(self, name: str, start: Start = lambda: None) -> None:
        """Safe to repeat. A slash in the name makes it inside another."""

    def move(
        self, message_ids: Sequence[str], folder: str, source: str = "", start: Start = lambda: None
    ) -> None:
        """Safe to repeat. It deletes nothing, and touches no other message.

        `source` names the folder of the copies that are meant. A message that is not there is
        passed over, so `locate` tells what came of each. A role's folder is made when needed.
        """

    def mark(
        self, message_ids: Sequence[str], flags: Mapping[Flag, bool], start: Start = lambda: None
    ) -> None:
        """Set or clear flags on every copy. Safe to repeat. A lost message is passed over."""

    def save_draft(
        self, key: str, content: bytes, now: datetime, start: Start = lambda: None
    ) -> None:
        """Keep it in Drafts, unless one with its Message-ID is there already."""

    def file_sent(
        self, key: str, content: bytes, delivery: str, now: datetime, start: Start = lambda: None
    ) -> None:
        """Keep a copy in the Sent folder, unless one with its Message-ID is there already."""

    def correspondents(self, words: str) -> list[Person]:
        """The senders and recipients of past mail who match, as for `Person.matches`."""

    def check(self) -> str:
        """Try the account, and say in a line what is there."""


class NotSent(Refusal):
    """The server certainly did not take the mail."""

    def __init__(self, reason: str, *, transient: bool, code: str | None = None) -> None:
        super().__init__(reason, code=code or (Unreachable if transient else Declined).code)
        self.transient = transient

    @classmethod
    def of(cls, cause: AccountError, *, transient: bool) -> "NotSent":
        code = Unreachable.code if transient else cause.code
        not_sent = cls(str(cause), transient=transient, code=code)
        not_sent.part = cause.part
        return not_sent


class MaybeSent(AccountError):
    """The server had the whole mail and did not say whether it took it."""

    code = "outcome_unknown"


@dataclass(frozen=True)
class Handover:
    accepted: Sequence[str]
    refused: Mapping[str, str]  # each address, with the server's words
    reply: str


class Transport(Protocol):
    @property
    def files_copy(self) -> bool:
        """Whether the server itself keeps a copy in Sent of what has left."""

    def send(
        self, sender: str, recipients: Sequence[str], content: bytes, start: Start
    ) -> Handover:
        """Raises NotSent or MaybeSent."""

    def find(self, message_id: str, *, wait: bool = False) -> Sequence[str] | None:
        """To whom the mail with this Message-ID is known to have left. None proves nothing.

        With `wait`, it gives the server a short while to show it.
        """

    def size_limit(self) -> int | None:
        """The most bytes that it takes in one mail, if it says. It is quick, and never raises."""

    def check(self) -> str:
        """Connect and sign in, without sending."""
