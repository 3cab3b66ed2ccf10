"""What the controls of fields.html are filled with, and reading what they post."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import cache
from zoneinfo import available_timezones

from assistant import dates


def pickers_for(value: date | None) -> dict[str, str]:
    return {
        "day": f"{value:%Y-%m-%d}" if value else "",
        "time": f"{value:%H:%M}" if isinstance(value, datetime) else "",
    }


def moment(form: Mapping[str, str], name: str) -> str:
    """What a `moment` control holds, as a phrase for `assistant.dates`. It may be empty."""
    if words := form.get(name, "").strip():
        return words
    day, time = form.get(f"{name}.day", ""), form.get(f"{name}.time", "")
    try:
        return dates.as_phrase(
            datetime.fromisoformat(f"{day}T{time}") if time else date.fromisoformat(day)
        )
    except ValueError:  # no day was picked, or the browser has no pickers and took any text
        return f"{day} {time}".strip()


@cache
def time_zones() -> list[tuple[str, str]]:
    return [(key, key.replace("_", " ")) for key in sorted(available_timezones() - {"localtime"})]
