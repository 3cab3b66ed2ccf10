"""Triage: new mail is taken in, given a verdict, and then told of or answered with a draft."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from assistant.accounts.mail import Message
from assistant.features.triage import store  # noqa: F401 (its tables are part of the schema)
from assistant.features.triage.entries import Entry, Meeting, Verdict

PATH = "/triage"
NEEDS_MODEL = (
    "Triage needs a model, and this is basic mode. Run `countersign setup` to connect one."
)


@dataclass(frozen=True)
class Guidance:
    """What a verdict goes by, besides the mail."""

    now: datetime  # in the owner's zone
    owner: str
    instructions: str
    preferences: str
    corrections: Sequence[Entry]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    meeting: Meeting | None = None
    no_draft: str = ""


class Sorter(Protocol):
    def sort(self, message: Message, guidance: Guidance) -> Judgement:
        """One call of the model. Raises Refusal if it fails, or gives no verdict."""
