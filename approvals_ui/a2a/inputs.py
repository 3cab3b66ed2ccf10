"""What the methods take, read as ProtoJSON is.

So a field may have either spelling, null stands for a field that is left out, an enum's value may
be its number, and unknown fields are ignored.
"""

import base64
import binascii
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from approvals_ui.a2a.errors import RpcError
from approvals_ui.a2a.states import TaskState
from assistant.errors import plainly

MAX_PARTS = 100
MAX_FAULTS = 10


def _number(value: object) -> object:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


Id = Annotated[str, Field(max_length=255)]
Count = Annotated[StrictInt, Field(ge=0, lt=2**31), BeforeValidator(_number)]


class Input(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def read(cls, params: object) -> Self:
        try:
            return cls.model_validate(params)
        except ValidationError as error:
            faults = error.errors(include_input=False)[:MAX_FAULTS]
            raise RpcError.invalid({_path(it["loc"]): plainly(it) for it in faults}) from None


class Part(Input):
    text: str | None = None
    raw: bytes | None = None
    url: str | None = None
    data: Any = None
    filename: str = ""
    media_type: Id = ""

    @field_validator("raw", mode="before")
    @classmethod
    def _decoded(cls, given: object) -> bytes:
        """Either alphabet will do, with or without padding."""
        try:
            if isinstance(given, str):
                padded = given + "=" * (-len(given) % 4)
                return base64.b64decode(padded.encode(), altchars=b"-_", validate=True)
        except binascii.Error:
            pass
        raise ValueError("Give the file's bytes in base64.")

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if len(self.model_fields_set & {"text", "raw", "url", "data"}) != 1:
            raise ValueError("Give exactly one of text, raw, url and data.")
        return self


class Message(Input):
    message_id: Id = Field(min_length=1)
    role: Literal["ROLE_USER", 1]
    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS)
    context_id: Id = ""
    task_id: Id = ""


class Configuration(Input):
    accepted_output_modes: list[Id] = Field([], max_length=MAX_PARTS)
    task_push_notification_config: dict[str, Any] | None = None
    history_length: Count | None = None
    return_immediately: StrictBool = False


class SendMessage(Input):
    message: Message
    configuration: Configuration = Configuration()


class CancelTask(Input):
    id: Id = Field(min_length=1)


class GetTask(CancelTask):
    history_length: Count | None = None


class ListTasks(Input):
    context_id: Id = ""
    status: TaskState = TaskState.UNSPECIFIED
    page_size: Annotated[StrictInt, Field(ge=1, le=100), BeforeValidator(_number)] = 50
    page_token: Id = ""
    history_length: Count | None = None
    status_timestamp_after: datetime | None = None
    include_artifacts: StrictBool = False

    @field_validator("status", mode="before")
    @classmethod
    def _by_number(cls, given: object) -> object:
        return dict(enumerate(TaskState)).get(given, given) if type(given) is int else given

    @field_validator("status_timestamp_after", mode="before")
    @classmethod
    def _moment(cls, given: Any) -> datetime:
        try:
            if (moment := datetime.fromisoformat(given)).tzinfo:
                return moment.astimezone(UTC)
        except (TypeError, ValueError, OverflowError):
            pass
        raise ValueError("Give a time with its zone, such as 2027-01-06T09:00:00Z.")


def _path(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).removeprefix(".") or "params"
