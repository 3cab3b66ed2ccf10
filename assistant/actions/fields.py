"""The types of argument. Each gives a tool schema, a form control and a check."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from email_validator import EmailNotValidError, validate_email
from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
)

from assistant import dates

MAX_TEXT = 100_000
MAX_LINE = 500
MAX_PEOPLE = 100

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# One entry of a typed list. A comma inside a quoted display name does not end it.
_LIST_ENTRY = re.compile(r'(?:"[^"]{0,200}"|[^,;\n])+')


class Control(StrEnum):
    """How a form shows a field."""

    LINE = "line"
    TEXT = "text"
    PEOPLE = "people"
    TIME = "time"


def check_text(value: str) -> str:
    if len(value) > MAX_TEXT:
        raise ValueError(f"This has {len(value):,} characters. Shorten it to {MAX_TEXT:,}.")
    value = value.replace("\r\n", "\n").replace("\r", "\n")
    if found := _UNPRINTABLE.search(value):
        raise ValueError(f"This holds the unprintable character U+{ord(found[0]):04X}. Remove it.")
    return value


def _check_line(value: str) -> str:
    value = check_text(value).strip()
    if len(value.splitlines()) > 1:
        raise ValueError("This must be one line. Remove the line break.")
    if len(value) > MAX_LINE:
        raise ValueError(f"This has {len(value):,} characters. Shorten it to {MAX_LINE}.")
    return value


def check_address(value: str) -> str:
    """The bare address, with its domain in ASCII so that look-alike letters show."""
    try:
        checked = validate_email(
            value.strip()[:1000],
            check_deliverability=False,
            allow_display_name=True,
            allow_smtputf8=False,
            test_environment=True,
        )
    except EmailNotValidError as error:
        raise ValueError(
            f"{value[:80]!r} is not a mail address. {error} Write it as name@domain."
        ) from None
    return str(checked.ascii_email)


def _split_people(value: object) -> object:
    if isinstance(value, str):
        return [entry for entry in _LIST_ENTRY.findall(value) if entry.strip()]
    return [] if value is None else value


def _check_people(values: list[str]) -> list[str]:
    if len(values) > MAX_PEOPLE:
        raise ValueError(f"This names {len(values):,} people. The limit is {MAX_PEOPLE}.")
    unique: dict[str, str] = {}
    for address in map(check_address, values):
        unique.setdefault(address.lower(), address)
    return list(unique.values())


def _not_empty(value: str | list[str]) -> str | list[str]:
    if not (value.strip() if isinstance(value, str) else value):
        raise ValueError("This is empty. Fill it in.")
    return value


def _phrase(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Give the time as text: ISO 8601 or a phrase.")
    return value


def _anchor(info: ValidationInfo) -> datetime:
    assert isinstance(info.context, datetime), "Validate through Kind.resolve."
    return info.context


def _resolve_start(value: object, info: ValidationInfo) -> datetime:
    return dates.resolve_time(_phrase(value), _anchor(info))


def _resolve_end(value: object, info: ValidationInfo) -> datetime:
    start: datetime | None = info.data.get("start_time")
    end = dates.resolve_end(_phrase(value), start or _anchor(info), _anchor(info))
    if start and end.timestamp() <= start.timestamp():
        raise ValueError(f"The end must come after the start, {dates.describe_time(start)}.")
    return end


Required = AfterValidator(_not_empty)
Text = Annotated[str, AfterValidator(check_text), Control.TEXT]
Line = Annotated[
    str,
    BeforeValidator(lambda value: "" if value is None else value),
    AfterValidator(_check_line),
    Control.LINE,
]
People = Annotated[
    list[str], BeforeValidator(_split_people), AfterValidator(_check_people), Control.PEOPLE
]

_AS_ISO = PlainSerializer(datetime.isoformat)
_AS_STRING = WithJsonSchema({"type": "string"})
Start = Annotated[datetime, PlainValidator(_resolve_start), _AS_ISO, _AS_STRING, Control.TIME]
End = Annotated[datetime, PlainValidator(_resolve_end), _AS_ISO, _AS_STRING, Control.TIME]
