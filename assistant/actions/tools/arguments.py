"""The arguments of an MCP call, which a JSON Schema describes: checked, shown and typed."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

from assistant import dates
from assistant.actions.fields import MAX_TEXT, Control, FormField, addresses_in, printable_line
from assistant.errors import Invalid, Refusal

MAX_DEPTH = 20
LONG_LINE = 80
WHOLE = "arguments"  # a fault that is no one argument's
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT", re.ASCII)  # it goes to the server as it is written

Args = Mapping[str, Any]
T = TypeVar("T")


def check_storable(args: Args) -> None:
    if _too_deep(args, MAX_DEPTH):
        raise Invalid({WHOLE: f"They are nested more than {MAX_DEPTH} deep. Flatten them."})
    try:
        text = json.dumps(args, allow_nan=False, ensure_ascii=False)
        text.encode()
    except ValueError:
        raise Invalid({WHOLE: "They hold NaN, infinity or half a character. Remove it."}) from None
    if len(text) > MAX_TEXT:
        raise Invalid({WHOLE: f"They have {len(text):,} characters. Shorten them to {MAX_TEXT:,}."})


def addresses(value: object) -> Iterator[str]:
    """Those that stand as values, at any depth. One inside a sentence is only mentioned."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from addresses(each)
    elif isinstance(value, str):
        yield from addresses_in(value)


def shown(value: object) -> str:
    """In full, with every character that would not show spelled out."""
    plain = isinstance(value, str) and value and value == value.strip(" ")
    return "".join(
        f"\\u{{{ord(each):x}}}" if _is_hidden(each) else each
        for each in (str(value) if plain else json.dumps(value, ensure_ascii=False))
    )


@dataclass(frozen=True)
class Schema:
    root: Mapping[str, Any]

    def check(self, args: Args) -> None:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        faults: dict[str, str] = {}
        try:
            draft = validators.validator_for(self.root, Draft202012Validator)
            # With a registry of our own, a $ref to an address is not fetched.
            for error in draft(self.root, registry=Registry()).iter_errors(dict(args)):
                name = printable_line(str(error.path[0]), LONG_LINE) if error.path else WHOLE
                faults.setdefault(name, f"{printable_line(error.message, 300)}.")
        except Exception:  # a broken schema can fail in any way
            message = "The tool's schema cannot be used. Its server must mend it."
            raise Refusal(message, code="bad_schema") from None
        if faults:
            raise Invalid(faults)

    def names(self, args: Args) -> list[str]:
        return list(dict.fromkeys([*self._properties, *args]))

    def form(self, args: Args, zone: ZoneInfo) -> Iterator[FormField]:
        for name in self.names(args):
            field = self._field(name, args.get(name))
            if field.control is Control.LINE:
                field = _with_pickers(field, self._format(name), zone)
            yield field

    def merged(self, args: Args, changes: Args, now: datetime) -> dict[str, Any]:
        """Text from a form is read as what the schema asks for. Null leaves an argument out."""
        merged, faults = dict(args), {}
        for name, value in changes.items():
            if name not in self.names(args) and not self._is_open:
                faults[name] = "There is no such field. Leave it out."
                continue
            try:
                merged[name] = self._read(name, value, args.get(name), now)
            except dates.DateError as fault:
                faults[name] = str(fault)
                continue
            if merged[name] is None and "null" not in self._types(name):
                del merged[name]
        if faults:
            raise Invalid(faults)
        return merged

    def _field(self, name: str, value: Any) -> FormField:
        choices = self._choices(name)
        if self._takes_text(name, value):
            text, hint = value or "", ""
        else:
            text = "" if value is None else json.dumps(value, ensure_ascii=False)
            hint = "" if choices else "As JSON. "
        long = len(text) > LONG_LINE or "\n" in text
        control = Control.CHOICE if choices else Control.TEXT if long else Control.LINE
        if choices and name not in _part(self.root, "required", list):
            choices = ("", *choices)
        elif choices and isinstance(value, bool):
            control, choices = Control.FLAG, ("false", "true")
        if about := self._branches(name)[0].get("description"):
            hint += f"The server says: {printable_line(str(about), 300)}"
        # The server chooses the names, and the page has fields of its own. A dot would let one
        # name pass for a part of another's control.
        key = f"args.{quote(name).replace('.', '%2E')}"
        return FormField(name, shown(name), control, text, choices, hint, key)

    def _read(self, name: str, value: object, before: object, now: datetime) -> object:
        if not isinstance(value, str):
            return value
        takes_text, written_as = self._takes_text(name, before), self._format(name)
        if not value:
            return value if takes_text and not (self._choices(name) or written_as) else None
        if not takes_text:
            with suppress(ValueError, RecursionError):  # `check` then says what it should be
                return json.loads(value, strict=False)
        elif written_as == "date-time" and not _TIMESTAMP.match(value):
            return dates.resolve_time(value, now).isoformat()
        return value

    @property
    def _properties(self) -> Mapping[str, Any]:
        return _part(self.root, "properties", dict)

    @property
    def _is_open(self) -> bool:
        return self.root.get("additionalProperties", not self._properties) is not False

    def _takes_text(self, name: str, value: object) -> bool:
        types = self._types(name)
        return (not types or "string" in types) and (value is None or isinstance(value, str))

    def _types(self, name: str) -> list[object]:
        declared = [each["type"] for each in self._branches(name) if "type" in each]
        return [one for each in declared for one in (each if isinstance(each, list) else [each])]

    def _format(self, name: str) -> str | None:
        """If the argument is a day or a moment."""
        named = [each.get("format") for each in self._branches(name)]
        return next((each for each in ("date", "date-time") if each in named), None)

    def _choices(self, name: str) -> tuple[str, ...]:
        types = [each for each in self._types(name) if each != "null"]
        if types == ["boolean"]:
            return "true", "false"
        listed = [one for each in self._branches(name) for one in _part(each, "enum", list)]
        return tuple(map(str, filter(None, listed))) if types == ["string"] else ()

    def _branches(self, name: str) -> list[Mapping[str, Any]]:
        """The argument's schema, its alternatives, and the definitions that they refer to."""
        own = _part(self._properties, name, dict)
        found = [
            own,
            *(one for key in ("anyOf", "oneOf", "allOf") for one in _part(own, key, list)),
        ]
        defined = {
            f"#/{key}/{label}": definition
            for key in ("$defs", "definitions")
            for label, definition in _part(self.root, key, dict).items()
        }
        found += [defined.get(_part(each, "$ref", str)) for each in found]
        return [each for each in found if isinstance(each, dict)]


def _part(schema: object, key: str, shape: type[T]) -> T:
    """Empty if it has another shape: `check` sees only the parts that the arguments touch."""
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, shape) else shape()


def _with_pickers(field: FormField, written_as: str | None, zone: ZoneInfo) -> FormField:
    """Text that a picker cannot show stays text, since the picker would empty it."""
    with suppress(ValueError, OverflowError):
        given = datetime.fromisoformat(field.text) if written_as and field.text else None
        if written_as == "date" and (not given or field.text == given.date().isoformat()):
            return replace(field, control=Control.DAY)
        if written_as == "date-time" and (not given or given.tzinfo):
            moment = given.astimezone(zone) if given else None
            text = dates.as_phrase(moment) if moment else ""
            return replace(field, control=Control.TIME, text=text, moment=moment)
    return field


def _too_deep(value: object, room: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(each, room - 1) for each in items)


def _is_hidden(character: str) -> bool:
    selector = "\ufe00" <= character <= "\ufe0e" or "\U000e0100" <= character <= "\U000e01ef"
    return selector or (unicodedata.category(character)[0] == "C" and character not in "\n\t")
