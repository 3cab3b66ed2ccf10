"""Recording a refused proposal, and noticing when the model has another go at it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from assistant.accounts.connecting import AccountError
from assistant.actions import kind_of
from assistant.actions.fields import Control, printable_line
from assistant.dates import describe_day
from assistant.errors import Invalid, Refusal
from assistant.ledger.database import Transaction
from assistant.ledger.history import REFUSED, REPLACED
from assistant.ledger.records import ASSISTANT
from assistant.service import Service
from assistant.service.requests import refusals
from assistant.service.requests.refusals import Refused

MAX_NAME = 80
MAX_REASON = 300

_IDS = ("event_id", "message_id")
_NAMES = ("title", "subject")
_WORDING = (*_NAMES, "body", "text", "query")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])")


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
    def id_marks(self) -> list[str]:
        return [_mark(self.tool, self.text(field)) for field in _IDS if self.text(field)]

    @property
    def people_marks(self) -> list[str]:
        """One for each word of a recipient's name or address, but for its domain."""
        names = re.sub(r"@[\w.-]+", "", str(self.args.get("to") or "")).lower()
        return [_mark("to", word) for word in re.findall(r"\w+", names)]

    def word_marks(self, *, but: Mapping[str, str]) -> list[str]:
        """They are shared within a role, since a failed reply may come back as a new mail."""
        role = kind_of(self.tool).role
        if "to" in but and self.people_marks:  # the same words to someone else are another mail
            return self.people_marks
        return [_mark(role, self.text(f)) for f in _WORDING if self.text(f) and f not in but]


def describe(service: Service, proposal: Proposal, error: Exception) -> Refused:
    """It may read an account, so call it outside a transaction."""
    faults = error.fields if isinstance(error, Invalid) else {}
    away = isinstance(error, AccountError)
    target = "" if away else _target(service, proposal)
    # An id that leads nowhere is itself the mistake, so the corrected call will have another.
    marks = (proposal.id_marks if target or away else []) or proposal.word_marks(but=faults)
    name = next(filter(None, map(proposal.text, _NAMES)), "")
    causes = [_labelled(proposal.tool, field, text) for field, text in faults.items()]
    return Refused(
        call=proposal.call,
        reply=proposal.reply,
        tool=proposal.tool,
        about=target or (name and _quoted(name)),
        reason=printable_line(" ".join(causes) or _cause(str(error)), MAX_REASON),
        marks=marks,
    )


def record(tx: Transaction, request_id: str, proposal: Proposal, refused: Refused) -> None:
    """Once for each call, however often the graph is replayed."""
    lines = tx.history.remarks([request_id])
    if not any(e.event == REFUSED and e.detail["call"] == proposal.call for e in lines):
        replace_earlier(tx, request_id, proposal)
        tx.history.append(request_id, None, REFUSED, ASSISTANT, **asdict(refused))


def replace_earlier(tx: Transaction, request_id: str, proposal: Proposal) -> None:
    """Set aside the one refusal, if any, at which this call is another try."""
    standing = refusals.standing(tx.history.remarks([request_id]))
    marks = {*proposal.id_marks, *proposal.people_marks, *proposal.word_marks(but={})}
    # The model had not heard of a refusal when it made the other calls of that reply.
    heard = [each for each in standing if each.reply != proposal.reply]
    likeliest_first = [
        *(each for each in standing if each.call == proposal.call),
        *(each for each in heard if marks.intersection(each.marks)),
        *(each for each in heard if not each.marks and each.tool == proposal.tool),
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
    """A refusal names the cause and then the fix, which is for the model to make."""
    return _SENTENCE_END.split(message, maxsplit=1)[0]


def _quoted(name: str) -> str:
    return f"“{printable_line(name, MAX_NAME)}”"


def _mark(scope: str, value: str) -> str:
    words = " ".join([scope, *value.casefold().split()])
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]
