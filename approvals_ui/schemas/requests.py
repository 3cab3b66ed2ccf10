"""The JSON that the API and the commands give out. These shapes are public."""

import json
from collections.abc import Iterator
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, PlainSerializer

from assistant.ledger import records
from assistant.service import Service
from assistant.service.reading import queries
from assistant.service.requests import refusals
from assistant.service.requests.outcome import outcome

MAX_SEQ = 10**15
OUTCOME = (
    "What was done, what was not, or that nothing was. Code writes it from the ledger as it is "
    "now. Show it before the answer: where they differ, this is right."
)

# Pydantic would write a zero offset as Z, unlike the times inside an action's arguments.
Time = Annotated[datetime | date, PlainSerializer(lambda value: value.isoformat())]


class Caution(BaseModel):
    code: str
    message: str


class Receipt(BaseModel):
    summary: str
    steps: list[str]


class Detail(BaseModel):
    label: str
    text: str
    was: str = Field(description="What the text replaces, or empty.")


class Card(BaseModel):
    """What the pages show of an action. Show all of it before you ask for a decision."""

    title: str
    details: list[Detail]
    text: str
    quoted: str = Field(description="Other people's words that are sent along.")


class Action(BaseModel):
    id: str
    request_id: str
    tool: str
    args: dict[str, Any] = Field(description="The resolved values, exactly as they are performed.")
    sender: str | None = Field(description="The address that it is done from.")
    recipients: list[str] = Field(description="Everyone who is mailed, by Countersign or a server.")
    card: Card
    status: str
    revision: int
    warnings: list[Caution]
    message: str | None = Field(description="The answer given, or the reason for the status.")
    receipt: Receipt | None
    follows: str | None = Field(description="The failed action that this one proposes again.")
    due_at: Time | None = Field(description="When it is to be carried out, while it is approved.")

    @classmethod
    def of(cls, service: Service, action: records.Action) -> Self:
        effect, receipt, card = action.effect, action.receipt, queries.card(service, action)
        shown = card.preview
        details = [Detail(label=each.label, text=each.text, was=each.was) for each in shown.facts]
        due_at = action.due_at if action.status is records.ActionStatus.APPROVED else None
        return cls(
            id=action.id,
            request_id=action.request_id,
            tool=action.tool,
            args=dict(effect.args),
            sender=effect.terms.get("sender"),
            recipients=list(card.people),
            card=Card(title=shown.title, details=details, text=shown.text, quoted=shown.quoted),
            status=action.status,
            revision=action.revision,
            warnings=[Caution(code=each.code, message=each.message) for each in effect.warnings],
            message=action.message,
            receipt=receipt and Receipt(summary=receipt.summary, steps=list(receipt.steps)),
            follows=action.follows,
            due_at=due_at and service.local(due_at),
        )


class Refused(BaseModel):
    """A proposal that never became an action, and that the model has not corrected."""

    tool: str
    message: str = Field(description="What was refused, and why.")


class Request(BaseModel):
    outcome: str = Field(description=OUTCOME)
    id: str
    thread_id: str
    text: str
    status: str
    answer: str | None = Field(description="The model's words. Never show them without `outcome`.")
    error: str | None
    actions: list[Action]
    refused: list[Refused]

    @classmethod
    def of(cls, service: Service, request: records.Request) -> Self:
        return cls(
            outcome=outcome(request),
            id=request.id,
            thread_id=request.thread_id,
            text=request.text,
            status=request.status,
            answer=request.answer,
            error=request.error,
            actions=[Action.of(service, action) for action in request.actions],
            refused=[Refused(tool=e.tool, message=e.message) for e in refusals.of(request)],
        )


class ActionList(BaseModel):
    items: list[Action]
    next: str | None


class RequestList(BaseModel):
    items: list[Request]
    next: str | None


class Entry(BaseModel):
    """A line of the history."""

    seq: int
    at: Time
    event: str
    request_id: str
    action_id: str | None
    by: str
    via: str
    detail: dict[str, Any]


def history_lines(service: Service, after: int) -> Iterator[str]:
    for entry in queries.history(service, after):
        shape = Entry(
            seq=entry.seq,
            at=service.local(entry.at),
            event=entry.event,
            request_id=entry.request_id,
            action_id=entry.action_id,
            by=entry.by.name,
            via=entry.by.via,
            detail=dict(entry.detail),
        )
        # In ASCII, since some readers take U+2028 for the end of a line.
        yield json.dumps(shape.model_dump()) + "\n"


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="What went wrong. Unlike `detail`, it stays the same.")
    detail: str
    errors: dict[str, str] = Field({}, description="For invalid input, a message for each field.")
