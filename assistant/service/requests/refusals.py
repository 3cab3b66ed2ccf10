"""Proposals that were refused before they became cards, and the model's further tries at them.

The history holds them: a line for each, and another once the model has made that call anew.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from assistant.accounts.connecting import AccountError
from assistant.actions import kind_of, noun_of
from assistant.actions.fields import Control, printable_line
from assistant.dates import describe_day
from assistant.errors import Invalid, Refusal
from assistant.ledger.database import Transaction
from assistant.ledger.history import REFUSED, REPLACED
from assistant.ledger.records import ASSISTANT, Action, Caution, Entry, Request
from assistant.service import Service

PART_REFUSED = "part_refused"
MAX_ON_A_CARD = 3
NOT_PROPOSED, CANNOT_BE_TAKEN_BACK = "Could not be proposed", "Cannot be taken back"
# For a delegate. The cause may quote a server or a setting.
ACCOUNT_AWAY = "An account could not be read. The owner can see why."

MAX_NAME = 80
MAX_REASON = 300

_CLUES = "marks"  # their key in the history
_IDS = ("event_id", "message_id")
_NAMES = ("title", "subject")
_WORDING = (*_NAMES, "body", "text", "query")
# A full stop within quotation marks, as in “Dr. Weber”, ends no sentence of ours.
_SENTENCE_END = re.compile(r"“[^”]*”|(?<=[.?])( )(?=[A-Z])")


@dataclass(frozen=True)
class Refused:
    call: str  # the key of the tool call
    reply: str  # the key of the model's reply that made it
    tool: str
    about: str  # the event or the mail, in words, if that can be told
    reason: str
    clues: Sequence[str]  # by which a later call is known to be about the same thing
    final: bool = False  # it is an earlier action of that tool, which could not be taken back
    sent: bool = False  # and that action is a mail that has gone

    @classmethod
    def read(cls, line: Entry) -> Self:
        return cls(**{"clues" if key == _CLUES else key: it for key, it in line.detail.items()})

    @property
    def name(self) -> str:
        return " ".join(filter(None, [noun_of(self.tool), self.about]))

    @property
    def message(self) -> str:
        return f"{self.name} {self.verdict.lower()}. {self.reason}"

    @property
    def verdict(self) -> str:
        return CANNOT_BE_TAKEN_BACK if self.final else NOT_PROPOSED


def of(request: Request) -> list[Refused]:
    return unresolved(request.remarks)


def unresolved(entries: Iterable[Entry]) -> list[Refused]:
    """Of one request's lines, the refusals that no later call has replaced."""
    found: dict[str, Refused] = {}
    for entry in entries:
        if entry.event == REFUSED:
            found[entry.detail["call"]] = Refused.read(entry)
        elif entry.event == REPLACED:
            del found[entry.detail["call"]]
    return list(found.values())


def warnings(refused: Sequence[Refused]) -> list[Caution]:
    """For the cards that wait in the same plan."""
    messages = [f"Part of this plan is missing: {e.message}" for e in refused[:MAX_ON_A_CARD]]
    if more := len(refused[MAX_ON_A_CARD:]):
        messages.append(f"{more} more could not be proposed.")
    return [Caution(PART_REFUSED, message) for message in messages]


@dataclass(frozen=True)
class Proposal:
    """A gated tool call, with the arguments as the model gave them."""

    call: str
    reply: str
    tool: str
    args: Mapping[str, Any]

    def text(self, field: str) -> str:
        value = self.args.get(field)
        return value.strip() if isinstance(value, str) else ""

    @property
    def id_clues(self) -> list[str]:
        return [_clue(self.tool, self.text(field)) for field in _IDS if self.text(field)]

    @property
    def people_clues(self) -> list[str]:
        """One for each word of a recipient's name or address, but for its domain."""
        names = re.sub(r"@[\w.-]+", "", str(self.args.get("to") or "")).lower()
        return [_clue("to", word) for word in re.findall(r"\w+", names)]

    def word_clues(self, *, but: Mapping[str, str]) -> list[str]:
        """They are shared within a role, since a failed reply may come back as a new mail."""
        role = kind_of(self.tool).role
        if "to" in but and self.people_clues:  # the same words to someone else are another mail
            return self.people_clues
        return [_clue(role, self.text(f)) for f in _WORDING if self.text(f) and f not in but]


def describe(service: Service, proposal: Proposal, error: Exception) -> Refused:
    """It may read an account, so call it outside a transaction."""
    faults = error.fields if isinstance(error, Invalid) else {}
    away = isinstance(error, AccountError)
    target = "" if away else _target(service, proposal)
    # An id that leads nowhere is itself the mistake, so the corrected call will have another.
    clues = (proposal.id_clues if target or away else []) or proposal.word_clues(but=faults)
    name = next(filter(None, map(proposal.text, _NAMES)), "")
    causes = [_labelled(proposal.tool, field, text) for field, text in faults.items()]
    # It takes the person to mend an account, so that advice is for them.
    reason = " ".join(causes) or (str(error) if away else _cause(str(error)))
    if away and service.delegate:
        reason = ACCOUNT_AWAY
    return Refused(
        call=proposal.call,
        reply=proposal.reply,
        tool=proposal.tool,
        about=target or (name and _quoted(name)),
        reason=printable_line(reason, MAX_REASON),
        clues=clues,
    )


def record(tx: Transaction, request_id: str, proposal: Proposal, refused: Refused) -> None:
    """Once for each call, however often the graph is replayed."""
    lines = tx.history.remarks([request_id])
    if not any(e.event == REFUSED and e.detail["call"] == proposal.call for e in lines):
        replace_earlier(tx, request_id, proposal)
        _append(tx, request_id, refused)


def record_final(
    tx: Transaction,
    request_id: str,
    call: str,
    action: Action,
    reason: str,
    *,
    named: bool,
    sent: bool,
) -> None:
    """That an action cannot be taken back. It is said once, however often that is asked for."""
    name = named and next(filter(None, map(action.effect.args.get, _NAMES)), "")
    about = _quoted(name) if name and isinstance(name, str) else ""
    for each in unresolved(tx.history.remarks([request_id])):
        if action.id in each.clues:
            tx.history.append(request_id, None, REPLACED, ASSISTANT, call=each.call, tool=each.tool)
    refused = Refused(call, "", action.tool, about, reason, [action.id], final=True, sent=sent)
    _append(tx, request_id, refused)


def _append(tx: Transaction, request_id: str, refused: Refused) -> None:
    detail = asdict(refused)
    detail[_CLUES] = detail.pop("clues")
    tx.history.append(request_id, None, REFUSED, ASSISTANT, **detail)


def replace_earlier(tx: Transaction, request_id: str, proposal: Proposal) -> None:
    """Set aside the one refusal, if any, at which this call is another try."""
    refused = unresolved(tx.history.remarks([request_id]))
    clues = {*proposal.id_clues, *proposal.people_clues, *proposal.word_clues(but={})}
    # The model had not heard of a refusal when it made the other calls of that reply.
    heard = [each for each in refused if each.reply != proposal.reply]
    likeliest_first = [
        *(each for each in refused if each.call == proposal.call),
        *(each for each in heard if clues.intersection(each.clues)),
        *(each for each in heard if not each.clues and each.tool == proposal.tool),
    ]
    for each in likeliest_first[:1]:
        tx.history.append(request_id, None, REPLACED, ASSISTANT, call=each.call, tool=each.tool)


def _target(service: Service, proposal: Proposal) -> str:
    """The event or the mail that the call names by its id, if there is such a one."""
    if kind_of(proposal.tool).calls_server:  # a server's ids are not those of the accounts
        return ""
    try:
        if event_id := proposal.text("event_id"):
            event = service.accounts.calendar.find(event_id).event
            return f"for {_quoted(event.title)} on {describe_day(event.start)}"
        if message_id := proposal.text("message_id"):
            mail = service.accounts.mailbox.read(message_id).summary
            return f"for {_quoted(mail.subject)}"
    except Refusal:
        pass
    return ""


def _labelled(tool: str, name: str, message: str) -> str:
    """The person knows a field by its label on the card, and never sees an id."""
    field = kind_of(tool).model_fields.get(name)
    if name == tool or (field and Control.NONE in field.metadata):
        return _cause(message)
    return f"{(field and field.title) or name}: {_cause(message)}"


def _cause(message: str) -> str:
    """All but the last sentence of a refusal. That is the fix, which is for the model."""
    ends = [found.start() for found in _SENTENCE_END.finditer(message) if found[1]]
    return message[: ends[-1]] if ends else message


def _quoted(name: str) -> str:
    return f"“{printable_line(name, MAX_NAME)}”"


def _clue(scope: str, value: str) -> str:
    words = " ".join([scope, *value.casefold().split()])
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]
