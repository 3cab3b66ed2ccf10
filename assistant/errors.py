"""Errors. The message is for the person who will read it, and the code is for programs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class Refusal(Exception):
    """Countersign will not or cannot do this. The message names the cause and the fix."""

    code = "refused"  # public, and the same however the message is worded

    def __init__(self, message: str, *, code: str | None = None, part: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.part = part  # of the settings, such as "mailbox", if the fix may lie there


class NotFound(Refusal):
    """No request, thread or action has this id."""

    code = "not_found"


class Forbidden(Refusal):
    """Whoever asks may know of the thing, but may not do this."""

    code = "forbidden"


class Conflict(Refusal):
    """Things have moved on since the caller last looked. Most often a status has."""

    code = "wrong_status"


class Unavailable(Refusal):
    """Something Countersign depends on is out of order; the same call may work later."""

    code = "unavailable"


class SettingsChanged(Unavailable):
    """The work was begun with settings that have been replaced. It goes on with the new ones."""

    def __init__(self) -> None:
        super().__init__("The settings were changed just now. Try again.")


class TooMany(Refusal):
    """A stated limit is reached; the same call will work after a wait."""

    def __init__(self, message: str, wait_seconds: int, *, code: str) -> None:
        super().__init__(message, code=code)
        self.wait_seconds = wait_seconds


class Invalid(Refusal):
    """Bad input, with one message for each field at fault."""

    code = "invalid"

    def __init__(self, fields: Mapping[str, str], *, code: str | None = None) -> None:
        super().__init__(" ".join(f"{name}: {text}" for name, text in fields.items()), code=code)
        self.fields = dict(fields)

    @classmethod
    def from_validation(cls, error: ValidationError) -> "Invalid":
        fields: dict[str, str] = {}
        for fault in error.errors():
            name = str(fault["loc"][0]) if fault["loc"] else "body"
            fields.setdefault(name, plainly(fault))
        return cls(fields)


def plainly(fault: ErrorDetails) -> str:
    """One of Pydantic's faults as a sentence."""
    message = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return message if message.endswith((".", "?")) else f"{message}."


@contextmanager
def checking(field: str) -> Iterator[None]:
    """A ValueError in the block says what is wrong with this field."""
    try:
        yield
    except ValueError as error:
        raise Invalid({field: str(error)}) from None


_PLAINER = {
    "missing": "This is required.",
    "extra_forbidden": "There is no such field. Leave it out.",
    "model_type": "Give an object with named fields.",
}
