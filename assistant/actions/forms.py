"""An action's arguments as text fields, for the edit page and the terminal."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

from assistant.actions import load
from assistant.actions.fields import FormField
from assistant.ledger.records import Action


def fields(action: Action, zone: ZoneInfo) -> list[FormField]:
    return load(action, action.created_at.astimezone(zone)).form(zone)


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
