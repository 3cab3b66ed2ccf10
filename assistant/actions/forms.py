"""An action's arguments as text fields, for the edit page and the terminal."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, get_args
from zoneinfo import ZoneInfo

from assistant.actions import load
from assistant.actions.fields import Control, FormField
from assistant.actions.tools.mcp_call import McpCall
from assistant.ledger.records import Action


def fields(action: Action, zone: ZoneInfo) -> list[FormField]:
    found, kind = [], load(action, action.created_at.astimezone(zone))
    if isinstance(kind, McpCall):
        return kind.form()
    stored, own = kind.arguments(), kind.as_typed()
    for name, info in type(kind).model_fields.items():
        control = next(item for item in info.metadata if isinstance(item, Control))
        if control is Control.NONE:
            continue
        text = own[name] if name in own else _as_text(stored[name], control, zone)
        choices = (get_args(info.annotation) or ("no", "yes")) if control is Control.CHOICE else ()
        found.append(FormField(name, info.title or name, control, text, choices))
    return found


def changes(action: Action, zone: ZoneInfo, typed: Mapping[str, str]) -> dict[str, str]:
    """The fields that the person changed. The rest keep their exact stored values."""
    return {
        field.name: typed[field.key].replace("\r\n", "\n")
        for field in fields(action, zone)
        if field.key in typed and _differ(typed[field.key], field.text)
    }


def touched(posted: Mapping[str, str]) -> dict[str, str]:
    """A posted form without the fields that still hold their `original.NAME`.

    The action may have changed since the form was made, and those would change it back.
    """
    return {
        name: text
        for name, text in posted.items()
        if (original := posted.get(f"original.{name}")) is None or _differ(text, original)
    }


def _differ(one: str, other: str) -> bool:
    return one.replace("\r\n", "\n") != other.replace("\r\n", "\n")


def _as_text(value: Any, control: Control, zone: ZoneInfo) -> str:
    match control:
        case _ if value is None:
            return ""
        case Control.CHOICE if isinstance(value, bool):
            return "yes" if value else "no"
        case Control.PEOPLE:
            return ", ".join(value)
        case Control.TIME:
            return f"{datetime.fromisoformat(value).astimezone(zone):%Y-%m-%d %H:%M}"
        case _:
            return str(value)
