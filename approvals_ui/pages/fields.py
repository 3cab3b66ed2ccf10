"""What the controls of fields.html are filled with, and reading what they post."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from werkzeug.datastructures import MultiDict

from assistant import dates
from assistant.actions import forms
from assistant.actions.fields import Control, FormField


def pickers_for(value: date | None) -> dict[str, str]:
    return {
        "day": f"{value:%Y-%m-%d}" if value else "",
        "time": f"{value:%H:%M}" if isinstance(value, datetime) else "",
    }


def moment(form: Mapping[str, str], name: str) -> str:
    """What a `moment` control holds, as a phrase for `assistant.dates`. It may be empty."""
    picked = f"{form.get(f'{name}.day', '')} {form.get(f'{name}.time', '')}"
    return form.get(name, "").strip() or _as_phrase(picked.strip())


def _as_phrase(picked: str) -> str:
    try:
        return dates.as_phrase(date.fromisoformat(picked))
    except ValueError:  # a day with a time reads as it stands
        return picked


def touched(form: Sequence[FormField], posted: "MultiDict[str, str]") -> dict[str, str]:
    """What the person has put into the controls of a card's form, without the fields left alone.

    Each is compared with its `original.KEY`: the card may have changed since the form was made,
    and a field that was left alone would change it back. A form that was refused lists the fields
    that have been touched already.
    """
    typed: dict[str, str] = {}
    posted = posted.copy()
    for field in form:
        if field.control.is_list and f"original.{field.key}" in posted:  # even with no box ticked
            posted[field.key] = "\n".join(posted.getlist(field.key))
        names = _names(field)
        if not any(name in posted for name in names):
            continue
        original = posted.get(f"original.{field.key}", field.text)
        if field.control is Control.TIME:
            original = _as_phrase(original)
        again = field.key in posted.getlist("touched")
        if again or forms.differ(field, _text(field, posted), original):
            typed |= {name: posted[name] for name in names if name in posted}
    return typed


def changes(form: Sequence[FormField], posted: "MultiDict[str, str]") -> dict[str, Any]:
    typed = touched(form, posted)
    texts = [field for field in form if typed.keys() & _names(field)]
    if posted.get("all_day") == "yes":  # the times of day are out of sight, and mean nothing
        typed = {name: text for name, text in typed.items() if not name.endswith(".time")}
    return forms.changes(form, {field.key: _text(field, typed) for field in texts})


def _names(field: FormField) -> list[str]:
    parts = (".day", ".time") if field.control is Control.TIME else ()
    return [field.key, *(field.key + part for part in parts)]


def _text(field: FormField, posted: Mapping[str, str]) -> str:
    return moment(posted, field.key) if field.control is Control.TIME else posted[field.key]


@cache
def time_zones() -> list[tuple[str, str]]:
    return [(key, key.replace("_", " ")) for key in sorted(available_timezones() - {"localtime"})]
