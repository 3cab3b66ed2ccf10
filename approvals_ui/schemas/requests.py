"""The JSON for requests, actions and errors, and what all shapes share."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, PlainSerializer, SerializeAsAny

from assistant.accounts import missing
from assistant.actions import load
from assistant.actions.fields import Control, FormField
from assistant.ledger import records
from assistant.service import Service
from assistant.service.decisions import reversing
from assistant.service.reading import people, queries
from assistant.service.requests import absences, refusals
from assistant.service.requests.outcome import outcome
from assistant.service.requests.state import answer_outdated

T = TypeVar("T")

MAX_SEQ = 10**15
OUTCOME = (
    "What was done, what was not, or that nothing was. Code writes it from the ledger as it is "
    "now. Show it before the answer: where they differ, this is right."
)
NAMES = "As in the history. To a delegate, any name but their own and `owner` is null."
MISSING = "Each part of an account that could not be read, and so was left out."
ANSWER_OUTDATED = (
    "Whether an action has moved on since the model was told of it. The answer then tells of the "
    "past: do not show it as the present."
)

# Pydantic would write a zero offset as Z, unlike the times inside an action's arguments.
Time = Annotated[datetime | date, PlainSerializer(lambda value: value.isoformat())]


class Shape(BaseModel):
    @classmethod
    def copying(cls, record: object, /, **given: object) -> Self:
        """Each field that is not given is the record's attribute of the same name."""
        copied = {name: getattr(record, name) for name in cls.model_fields if name not in given}
        return cls.model_validate(copied | given, from_attributes=True)


class Listing(BaseModel):
    """Any list. Classes such as ActionList describe it in the OpenAPI document."""

    items: Sequence[SerializeAsAny[BaseModel]]
    next: str | None = None

    @classmethod
    def of(
        cls, page: records.Page[T], shapes: Callable[[Sequence[T]], Sequence[BaseModel]]
    ) -> Self:
        """`shapes` is given all items at once, so that it can read what they need in one query."""
        return cls(items=shapes(page.items), next=None if page.next is None else str(page.next))


class Caution(BaseModel):
    code: str
    message: str


class Absence(BaseModel):
    account: str
    part: missing.Part
    code: str = Field(description="That of the account's error.")
    message: str

    @classmethod
    def of(cls, absence: missing.Absence) -> Self:
        told = {"code": absence.error.code, "message": f"{absence} {absence.cause}"}
        return cls(account=absence.account, part=absence.part, **told)


class Spanning(BaseModel):
    """A list that is read from all accounts."""

    warnings: list[Caution]
    missing: list[Absence] = Field([], description=MISSING)

    def without(self, absent: Sequence[Absence]) -> Self:
        """A client that knows only of warnings is told too."""
        told = [Caution(code="account_missing", message=each.message) for each in absent]
        return self.model_copy(update={"missing": [*absent], "warnings": [*told, *self.warnings]})


class Receipt(BaseModel):
    summary: str
    steps: list[str]


class Detail(BaseModel):
    label: str
    text: str
    was: str = Field(description="What the text replaces, or empty.")


class Card(Shape):
    """What the pages show of an action. Show all of it before you ask for a decision."""

    title: str
    details: list[Detail]
    text: str
    quoted: str = Field(description="Other people's words that are sent along.")


def _resolved(service: Service, action: records.Action) -> dict[str, Any]:
    try:
        return load(action, service.now()).resolved()
    except Exception:  # its card says that it cannot be read, and logs why
        return {}


def _ticks(lists: Sequence[FormField]) -> Iterator[Detail]:
    for field in lists:
        if field.control is Control.LEFT_OUT:
            ticked = set(field.ticked)
            for option in field.offered:
                label = "Included" if option.value in ticked else "Left out"
                text = ": ".join(filter(None, [option.label, option.note]))
                yield Detail(label=label, text=text, was="")


class Action(Shape):
    id: str
    request_id: str
    tool: str
    args: dict[str, Any] = Field(description="The resolved values, exactly as they are performed.")
    sender: str | None = Field(description="The address that it is done from.")
    account: str | None = Field(description="The account that it is done in, if it is one.")
    recipients: list[str] = Field(description="Everyone who is mailed, by Countersign or a server.")
    card: Card
    status: str
    revision: int
    warnings: list[Caution]
    message: str | None = Field(description="The answer given, or the reason for the status.")
    aside: str | None = Field(description="A reason for rejecting that only the owner may read.")
    asked_by: str | None = Field(description=f"Who made the request. {NAMES}")
    edited_by: list[str | None] = Field(description=f"Who changed its arguments. {NAMES}")
    decided_by: str | None = Field(description=f"Whose decision stands, if one does. {NAMES}")
    receipt: Receipt | None
    follows: str | None = Field(description="The action whose undone part this one is to do.")
    followed_by: str | None = Field(description="The action that is to do what this one did not.")
    reverses: str | None = Field(description="The action that this one takes back.")
    reversed_by: str | None = Field(description="The action that takes this one back.")
    reversal: records.Reversal | None = Field(description="How far it has been taken back.")
    irreversible: str | None = Field(description="Once it has happened, why it must stay so.")
    needs_person: bool = Field(description="Whether the queue holds it.")
    send_at: Time | None = Field(description="The time on the card, if it has been given one.")
    due_at: Time | None = Field(description="When it is to be carried out, while it is approved.")

    @classmethod
    def of(cls, service: Service, action: records.Action) -> Self:
        return cls.of_all(service, [action])[0]

    @classmethod
    def of_all(cls, service: Service, actions: Sequence[records.Action]) -> list[Self]:
        behind = people.of_requests(service, {each.request_id for each in actions})
        return [cls._of(service, each, behind[each.request_id]) for each in actions]

    @classmethod
    def _of(cls, service: Service, action: records.Action, behind: people.People) -> Self:
        effect, card = action.effect, queries.card(service, action)
        accounts = queries.accounts_of(service, action)
        due_at = action.due_at if action.status is records.ActionStatus.APPROVED else None
        name = partial(people.name_of, service)
        return cls.copying(
            action,
            asked_by=name(behind.asker),
            edited_by=list(dict.fromkeys(map(name, behind.editors.get(action.id, [])))),
            decided_by=name(behind.deciders.get(action.id)),
            args={**effect.args, **_resolved(service, action)},
            sender=effect.terms.get("sender"),
            account=accounts[0] if len(accounts) == 1 else None,
            recipients=card.people,
            card=Card.copying(card.preview, details=[*card.preview.facts, *_ticks(card.lists)]),
            warnings=effect.warnings,
            irreversible=reversing.why_it_stays(service, action) or None,
            send_at=action.send_at and service.local(action.send_at),
            due_at=due_at and service.local(due_at),
        )


class Final(BaseModel):
    id: str
    reason: str


class PlanReverse(BaseModel):
    actions: list[Action] = Field(description="The new cards, and those that were open already.")
    irreversible: list[Final] = Field(description="The actions that cannot be taken back.")

    @classmethod
    def of(cls, service: Service, made: reversing.PlanReverse) -> Self:
        final = [Final(id=each.action.id, reason=each.reason) for each in made.final]
        return cls(actions=Action.of_all(service, made.cards), irreversible=final)


class Refused(BaseModel):
    """A proposal that never became an action, and that the model has not corrected."""

    tool: str
    message: str = Field(description="What was refused, and why.")


class File(Shape):
    id: str
    name: str
    size: int = Field(description="In bytes.")


class Request(Shape):
    outcome: str = Field(description=OUTCOME)
    id: str
    thread_id: str
    text: str
    files: list[File] = Field(description="Those that came with it.")
    status: str
    answer: str | None = Field(description="The model's words. Never show them without `outcome`.")
    answer_outdated: bool = Field(description=ANSWER_OUTDATED)
    error: str | None
    needs_person: bool = Field(description="Whether the queue holds it because it failed.")
    actions: list[Action]
    refused: list[Refused]
    missing: list[Absence] = Field(description=MISSING)

    @classmethod
    def of(cls, service: Service, request: records.Request) -> Self:
        return cls.of_all(service, [request])[0]

    @classmethod
    def of_all(cls, service: Service, requests: Sequence[records.Request]) -> list[Self]:
        cards = [card for request in requests for card in request.actions]
        shapes = {shape.id: shape for shape in Action.of_all(service, cards)}
        return [
            cls.copying(
                request,
                outcome=outcome(request),
                answer_outdated=answer_outdated(request),
                actions=[shapes[card.id] for card in request.actions],
                refused=refusals.of(request),
                missing=[Absence.of(each) for each in absences.among(request.remarks)],
            )
            for request in requests
        ]


class ActionList(BaseModel):
    items: list[Action]
    next: str | None


class RequestList(BaseModel):
    items: list[Request]
    next: str | None


class Entry(Shape):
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
        shape = Entry.copying(entry, at=service.local(entry.at), by=entry.by.name, via=entry.by.via)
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
