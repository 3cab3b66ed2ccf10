"""The types of argument. Each gives a tool schema, a form control and a check."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, get_args

from email_validator import EmailNotValidError, validate_email
from pydantic import AfterValidator, BeforeValidator, GetJsonSchemaHandler, ValidationInfo
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, PydanticUseDefault

from assistant import dates
from assistant.accounts import Accounts
from assistant.accounts.mail.compose import distinct
from assistant.owner import WorkingHours

MAX_TEXT = 100_000
MAX_LINE = 500
MAX_PEOPLE = 100
MAX_IDS = 50
ONE_LINE = "One line."  # not a pattern, which some model servers refuse

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
# One entry of a typed list. A comma inside a quoted display name does not end it.
_LIST_ENTRY = re.compile(r'(?:"[^"]{0,200}"|[^,;\n])+')
# A name as mail programs and these pages show it, without the quotes that a header would need.
_SHOWN_NAME = re.compile(r"\A[^<>@\r\n]+(?=<[^<>]+>\Z)")


class Control(StrEnum):
    """How a form shows a field."""

    LINE = "line"
    TEXT = "text"
    PEOPLE = "people"
    TIME = "time"  # a day, with or without a time of day
    DAY = "day"  # in ISO 8601
    FLAG = "flag"  # its two choices are for off and on
    CHOICE = "choice"
    FILES = "files"  # a list of file ids. Each can be taken off, and others added.
    LEFT_OUT = "left_out"  # a list of those of its options that are not ticked
    NONE = "none"  # it says what the action is about, so a form leaves it alone

    @property
    def is_list(self) -> bool:
        return self in (Control.FILES, Control.LEFT_OUT)


@dataclass(frozen=True)
class Option:
    """One of the values that a field can take, or that a list can hold."""

    value: str
    label: str
    note: str = ""  # such as a file's size
    details: tuple[str, ...] = ()  # such as a few subjects
    taken_off: bool = False  # a file that does not go, and can be put back


@dataclass(frozen=True)
class FormField:
    name: str  # of the argument
    label: str
    control: Control
    text: str
    choices: tuple[str, ...] = ()
    hint: str = ""
    alias: str = ""  # its name in the form, if that differs
    moment: date | None = None  # what the text of a time stands for, in the owner's zone
    follows: str = ""  # the field that it moves with, unless it is given too
    offered: tuple[Option, ...] = ()  # by the terms. A list's text has a line for each one ticked.

    @property
    def key(self) -> str:
        return self.alias or self.name

    @property
    def options(self) -> list[tuple[str, str]]:
        """Each choice with its label."""
        labels = {each.value: each.label for each in self.offered}
        return [(choice, labels.get(choice) or choice or "(not set)") for choice in self.choices]

    @property
    def ticked(self) -> list[str]:
        return self.text.split("\n") if self.text else []

    def argument(self, ticked: Sequence[str]) -> list[str]:
        """The value of a list when just these are ticked."""
        if self.control is Control.FILES:
            return list(ticked)
        kept = set(ticked)
        return [each.value for each in self.offered if each.value not in kept]


@dataclass(frozen=True)
class Context:
    """What arguments are resolved against. Stored ones need no accounts."""

    anchor: datetime
    accounts: Accounts | None
    editing: Mapping[str, Any] | None = None  # the stored arguments of the card being edited

    @staticmethod
    def of(info: ValidationInfo) -> "Context":
        assert isinstance(info.context, Context), "Validate through Kind.resolve."
        return info.context

    @property
    def hours(self) -> WorkingHours | None:
        return self.accounts.owner.hours if self.accounts else None

    def on_card(self, field: str) -> datetime | None:
        """A time on the card that is being edited. A day is given as its midnight."""
        stored = (self.editing or {}).get(field)
        if not stored:
            return None
        moment, zone = datetime.fromisoformat(stored), self.anchor.tzinfo
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def anchor_for(self, phrase: str, field: str) -> datetime:
        """In an edit, a time with no day is on the day that the card shows."""
        shown = self.on_card(field)
        return shown if shown and dates.is_bare_time(phrase) else self.anchor


def printable(text: str) -> str:
    """For other people's text, which cannot be sent back to be corrected."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def printable_line(text: str, limit: int) -> str:
    line = _REORDERING.sub("", printable(" ".join(text.split())))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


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


@lru_cache(maxsize=1024)  # every loading of an action checks its people again
def check_address(value: str) -> str:
    """The bare address, with its domain in ASCII so that look-alike letters show."""
    try:
        checked = validate_email(
            _SHOWN_NAME.sub("", value.strip()[:1000]),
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


def addresses_in(value: object) -> Iterator[str]:
    """The addresses that a typed value spells out, as against the names in it."""
    entries = _split(value)
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, str) and "@" in entry:
            with suppress(ValueError):
                yield check_address(entry)


def _split(value: object) -> object:
    if isinstance(value, str):
        value = _LIST_ENTRY.findall(value)
    if isinstance(value, list):
        return [entry for entry in value if entry is not None and str(entry).strip()]
    return [] if value is None else value


def _resolve_people(values: list[str], info: ValidationInfo) -> list[str]:
    context = Context.of(info)
    if context.editing:
        _check_everyone(_few(values), context.accounts)
    return resolve_people(values, context.accounts)


def _check_everyone(values: list[str], accounts: Accounts | None) -> None:
    """A form names all who are at fault, where a model is asked about one at a time."""
    faults = []
    for value in values:
        try:
            resolve_people([value], accounts)
        except ValueError as fault:
            faults.append(str(fault))
    if faults:
        raise ValueError(" ".join(faults))


def resolve_people(values: list[str], accounts: Accounts | None) -> list[str]:
    found = [each for value in _few(values) for each in _addresses(value, accounts)]
    return _few(distinct([check_address(address) for address in found]))


def _addresses(entry: str, accounts: Accounts | None) -> list[str]:
    if "@" in entry or accounts is None:
        return [entry]
    return accounts.directory.resolve(_check_line(entry).strip('"'))


def _few(people: list[str]) -> list[str]:
    if len(people) > MAX_PEOPLE:
        raise ValueError(f"This names {len(people):,} people. The limit is {MAX_PEOPLE}.")
    return people


def _check_ids(values: list[str]) -> list[str]:
    if len(values) > MAX_IDS:
        raise ValueError(f"This names {len(values):,}. Do it in parts of up to {MAX_IDS}.")
    return list(dict.fromkeys(map(_check_line, values)))


def _not_empty(value: str | list[str]) -> str | list[str]:
    if not (value.strip() if isinstance(value, str) else value):
        raise ValueError("This is empty. Fill it in.")
    return value


def _default_if_blank(value: object) -> object:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise PydanticUseDefault
    return value


@dataclass(frozen=True)
class Limit:
    """States in the schema what a validator checks, in better words than Pydantic's own."""

    most: int

    def __get_pydantic_json_schema__(
        self, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        schema = handler(core)
        return {**schema, "maxItems" if schema["type"] == "array" else "maxLength": self.most}


BlankAsDefault = BeforeValidator(_default_if_blank)
Required = AfterValidator(_not_empty)
_NONE_AS_EMPTY = BeforeValidator(lambda value: "" if value is None else value)
Text = Annotated[str, _NONE_AS_EMPTY, AfterValidator(check_text), Control.TEXT]
Line = Annotated[str, _NONE_AS_EMPTY, AfterValidator(_check_line), Control.LINE]
Caption = Annotated[Line, Limit(MAX_LINE)]  # free words, where a model could run into the limit
Names = Annotated[list[str], BeforeValidator(_split), Limit(MAX_PEOPLE)]
People = Annotated[Names, AfterValidator(_resolve_people), Control.PEOPLE]
Flag = Annotated[bool, BeforeValidator(lambda value: value or False), Control.FLAG]
Id = Annotated[str, AfterValidator(_check_line), Required, Control.NONE]
Files = Annotated[list[str], BeforeValidator(_split), AfterValidator(_check_ids), Control.FILES]
LeftOut = Annotated[list[str], BeforeValidator(_split), Control.LEFT_OUT]
Ids = Annotated[
    list[str], BeforeValidator(_split), AfterValidator(_check_ids), Limit(MAX_IDS), Control.NONE
]


def control_of(info: FieldInfo) -> Control:
    controls = [item for item in info.metadata if isinstance(item, Control)]
    return controls[-1] if controls else Control.NONE


def form_field(
    name: str,
    info: FieldInfo,
    value: Any,
    zone: tzinfo | None,
    stand_in: str | date | None,
    offered: tuple[Option, ...],
) -> FormField:
    """`value` is the stored one. `stand_in` is shown in its place, if it is given."""
    control, values = control_of(info), tuple(each.value for each in offered)
    label, value = info.title or name, value if stand_in is None else stand_in
    match control:
        case Control.TIME if value:
            moment = value if isinstance(value, date) else datetime.fromisoformat(value)
            if isinstance(moment, datetime):
                moment = moment.astimezone(zone)
            return FormField(name, label, control, dates.as_phrase(moment), moment=moment)
        case Control.FLAG:
            return FormField(name, label, control, "yes" if value else "no", ("no", "yes"))
        case Control.CHOICE:
            choices = values or get_args(info.annotation)
            return FormField(name, label, control, str(value), choices, offered=offered)
        case Control.FILES:  # the terms list them, as a forward has its mail's own without a word
            going = "\n".join(each.value for each in offered if not each.taken_off)
            return FormField(name, label, control, going, offered=offered)
        case Control.LEFT_OUT:
            ticked = "\n".join(each for each in values if each not in value)
            return FormField(name, label, control, ticked, offered=offered)
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return FormField(name, label, control, text)
