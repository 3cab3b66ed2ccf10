"""Errors whose message is written for the person who will read it."""

from collections.abc import Mapping

from pydantic import ValidationError


class Refusal(Exception):
    """Countersign will not or cannot do this. The message names the cause and the fix."""


class NotFound(Refusal):
    """No request, thread or action has this id."""


class Conflict(Refusal):
    """Things have moved on since the caller last looked."""


class Unavailable(Refusal):
    """Something Countersign depends on is out of order; the same call may work later."""


class TooMany(Refusal):
    """A stated limit is reached; the same call will work after a wait."""

    def __init__(self, message: str, wait_seconds: int) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class Invalid(Refusal):
    """Bad input, with one message for each field at fault."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {message}" for name, message in fields.items()))
        self.fields = dict(fields)

    @classmethod
    def from_validation(cls, error: ValidationError) -> "Invalid":
        fields: dict[str, str] = {}
        for fault in error.errors():
            name = str(fault["loc"][0]) if fault["loc"] else "body"
            message = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
            fields.setdefault(name, message if message.endswith((".", "?")) else f"{message}.")
        return cls(fields)


_PLAINER = {
    "missing": "This is required.",
    "extra_forbidden": "There is no such field. Leave it out.",
    "model_type": "Give an object with named fields.",
}
