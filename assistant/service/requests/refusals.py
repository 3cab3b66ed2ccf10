"""Proposals that were refused before they became cards, as the person is told of them.

The history holds them: a line for each, and another once the model has made that call anew.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from assistant.actions import noun_of
from assistant.ledger.history import REFUSED, REPLACED
from assistant.ledger.records import Caution, Entry, Request

PART_REFUSED = "part_refused"
MAX_ON_A_CARD = 3


@dataclass(frozen=True)
class Refused:
    call: str  # the key of the tool call
    reply: str  # the key of the model's reply that made it
    tool: str
    about: str  # the event or the mail, in words, if that can be told
    reason: str
    marks: Sequence[str]  # by which a later call is known to be about the same thing

    @property
    def message(self) -> str:
        what = " ".join(filter(None, [noun_of(self.tool), self.about]))
        return f"{what} could not be proposed. {self.reason}"


def of(request: Request) -> list[Refused]:
    return unresolved(request.remarks)


def unresolved(entries: Iterable[Entry]) -> list[Refused]:
    """Of one request's lines, the refusals that no later call has replaced."""
    found: dict[str, Refused] = {}
    for entry in entries:
        if entry.event == REFUSED:
            found[entry.detail["call"]] = Refused(**entry.detail)
        elif entry.event == REPLACED:
            del found[entry.detail["call"]]
    return list(found.values())


standing = unresolved


def warnings(refused: Sequence[Refused]) -> list[Caution]:
    """For the cards that wait in the same plan."""
    messages = [f"Part of this plan is missing: {e.message}" for e in refused[:MAX_ON_A_CARD]]
    if more := len(refused[MAX_ON_A_CARD:]):
        messages.append(f"{more} more could not be proposed.")
    return [Caution(PART_REFUSED, message) for message in messages]
