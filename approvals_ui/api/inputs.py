"""What the routes take."""

from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from approvals_ui.schemas.requests import MAX_SEQ
from assistant.actions.fields import MAX_LINE, check_text
from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.service.decisions.decide import DecisionType
from assistant.service.decisions.settling import Settlement


class Body(BaseModel):
    # A misspelt field must not be dropped: the caller would get something they did not ask for.
    model_config = ConfigDict(extra="forbid", strict=True)


class NewRequest(Body):
    text: str
    thread_id: str | None = Field(None, description="Continue this conversation.")
    files: list[str] = Field([], description="Ids from `POST /files`, or of a mail's files.")


class Seen(Body):
    revision: int = Field(description="The revision of the action that the person saw.")


class NewDecision(Seen):
    type: DecisionType = Field(description="An edit approves as well. To save it only, use save.")
    args: dict[str, Any] | None = Field(None, description="For an edit, the arguments that change.")
    message: str | None = Field(None, description="The reason for a rejection, or an answer.")
    send_at: str | None = Field(
        None,
        description="When to send it: ISO 8601, a phrase or now. Left out, the card's time stays.",
    )


class SeenAction(Seen):
    id: str


class Approvals(Body):
    actions: list[SeenAction] = Field(min_length=1, max_length=1000)

    @field_validator("actions")
    @classmethod
    def _each_once(cls, actions: list[SeenAction]) -> list[SeenAction]:
        if len({action.id for action in actions}) < len(actions):
            raise ValueError("An action is listed twice. List each once.")
        return actions


class NewSettlement(Seen):
    outcome: Settlement


class NewProposal(Seen):
    args: dict[str, Any] = Field({}, description="The arguments that change, and a mail's send_at.")


class NewRoutine(Body):
    text: str
    cron: str | None = Field(None, description="To repeat: five fields, in the owner's zone.")
    at: str | None = Field(None, description="To run once: ISO 8601 or a phrase.")


class After(BaseModel):
    after: int = Field(0, ge=0, le=MAX_SEQ, description="Begin after the line with this `seq`.")


class ById(BaseModel):
    id: str


class Idempotent(BaseModel):
    idempotency_key: str | None = Field(
        None, max_length=255, description="The same key and body return the first request."
    )


class Paged(BaseModel):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}$", description="An earlier `next`.")
    limit: int = Field(50, ge=1, le=1000)

    @property
    def position(self) -> int | None:
        return int(self.cursor) if self.cursor else None


class RequestFilter(Paged):
    thread_id: str | None = None
    status: RequestStatus | None = None


class ActionFilter(Paged):
    status: ActionStatus | None = None


Words = Annotated[str, Field(max_length=MAX_LINE), AfterValidator(check_text)]


class Search(Paged):
    q: Words = Field("", description="Words that must all appear.")


class EventFilter(Search):
    start: date | None = Field(None, description="The first day. Today if left out.")
    end: date | None = Field(None, description="The day after the last. A week on if left out.")
