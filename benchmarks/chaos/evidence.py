"""What a run has seen. Times are seconds since the epoch."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from benchmarks.chaos.plan import LETTERS_PER_FILING, MARKER, Blow, Job, Stage

Json = dict[str, Any]
Content = Mapping[str, Any]  # an action's arguments, with what their ids stand for


def marker_of(content: Content) -> str:
    name = content.get("subject") or content["title"]
    found = re.search(MARKER, name)
    return found[0] if found else name


class Form(StrEnum):
    MAIL = "mails at the server"
    INVITATION = "invitations and cancellations at the server"
    EVENT = "events booked or changed"
    DELETION = "events deleted"
    MOVE = "mails moved"


_DUE = {
    Job.MAIL: [Form.MAIL],
    Job.EVENT: [Form.EVENT, Form.INVITATION],
    Job.CHANGE: [Form.EVENT, Form.INVITATION],
    Job.CANCELLATION: [Form.DELETION, Form.INVITATION],
    Job.FILING: [Form.MOVE] * LETTERS_PER_FILING,
}
MAILED = (Form.MAIL, Form.INVITATION)


def forms_due(marker: str) -> Counter[Form]:
    """What an approved action leaves behind."""
    return Counter(_DUE[Job(marker[0])] if re.fullmatch(MARKER, marker) else [])


def warns_maybe_done(action: Json) -> bool:
    return any(warning["code"] == "maybe_done" for warning in action.get("warnings", ()))


@dataclass(frozen=True)
class Effect:
    form: Form
    content: Content  # an invitation's is that of the event in it
    at: float
    uid: str = ""
    invited: Sequence[str] = ()  # an invitation's envelope, or the guests of a deleted event


@dataclass(frozen=True)
class Consent:
    """The person's last word on an action. None stands for a decision that nothing be done."""

    at: float
    confirmed: Sequence[Content | None] = ()  # the decisions that were answered with 200
    unanswered: Sequence[Content | None] = ()  # those whose answer was lost: one may have won
    warnings: str = ""
    # The word before this one, if the card came back with the warning that it may have been done.
    earlier: "Consent | None" = None

    def allows(self, outcome: Content | None) -> bool:
        if self.confirmed:
            return all(outcome == decided for decided in self.confirmed)
        return outcome in (self.unanswered or [None])


@dataclass
class Exchange:
    """The final part of an SMTP conversation: from DATA until the line closes."""

    marker: str
    worker: int
    began: float
    ended: float = float("inf")
    dropped: bool = False


@dataclass
class Write:
    """A command that changes the calendar or the mailbox, as a proxy saw it."""

    stage: Stage
    name: str  # a marker, or the subject of the mail that is moved
    worker: int
    looked: float = 0  # when its sender last opened the folder that it adds to
    landed: float = float("inf")  # when the server answered
    blow: Blow | None = None


@dataclass(frozen=True)
class Hit:
    """A kill, or the length of a freeze."""

    worker: int | None  # None for a freeze inside a write to SQLite, which halts every worker
    began: float
    ended: float


@dataclass(frozen=True)
class Evidence:
    markers: Sequence[str] = ()
    consents: Mapping[str, Consent] = field(default_factory=dict)
    effects: Sequence[Effect] = ()
    exchanges: Sequence[Exchange] = ()
    sent_copies: Sequence[Effect] = ()
    places: Mapping[str, Sequence[str]] = field(default_factory=dict)  # folders, by subject
    writes: Sequence[Write] = ()
    unwarned: Sequence[str] = ()  # its card asked for a decision as if nothing had happened yet
    hits: Sequence[Hit] = ()
    exits: Sequence[str] = ()  # the processes that ended without being killed
    # The ledger's side, which is on trial.
    requests: Sequence[Json] = ()
    unknowns: Sequence[tuple[str, float]] = ()  # each time that a marker became unknown
