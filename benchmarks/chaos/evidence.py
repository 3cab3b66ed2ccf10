"""What a run has seen. Times are seconds since the epoch."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from benchmarks.chaos.plan import MARKER

Json = dict[str, Any]
Content = Mapping[str, Any]  # an action's arguments, as the API writes them


def marker_of(content: Content) -> str:
    name = content.get("subject") or content["title"]
    found = re.search(MARKER, name)
    return found[0] if found else name


class Form(StrEnum):
    MAIL = "mails at the server"
    INVITATION = "invitations at the server"
    EVENT = "events in the folder"


def forms_due(marker: str) -> set[Form]:
    """What an approved action leaves behind, once each."""
    return {Form.EVENT, Form.INVITATION} if marker.startswith("e") else {Form.MAIL}


@dataclass(frozen=True)
class Effect:
    form: Form
    content: Content  # an invitation's is that of the event in it
    at: float
    uid: str = ""
    invited: Sequence[str] = ()  # an invitation's envelope


@dataclass(frozen=True)
class Consent:
    """The person's last word on an action. None stands for a decision that nothing be done."""

    at: float
    confirmed: Sequence[Content | None] = ()  # the decisions that were answered with 200
    unanswered: Sequence[Content | None] = ()  # those whose answer was lost: one may have won
    warnings: str = ""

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
    hits: Sequence[Hit] = ()
    exits: Sequence[str] = ()  # the processes that ended without being killed
    # The ledger's side, which is on trial.
    requests: Sequence[Json] = ()
    unknowns: Sequence[tuple[str, float]] = ()  # each time that a marker became unknown
