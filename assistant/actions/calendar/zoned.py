"""The argument `timezone`: the zone in which an event's times are read, and a series repeats."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, ValidationInfo

from assistant import dates
from assistant.actions.fields import Line

HINT = "An IANA zone, only if one is named."
_TIMES = ("start_time", "end_time")


def from_phrases(args: Any) -> Any:
    """A zone that one of the times names holds for both, and for an event with no other."""
    if not isinstance(args, dict):
        return args
    phrases = {name: it for name in _TIMES if isinstance(it := args.get(name), str) and it.strip()}
    with suppress(dates.DateError):  # which the time's own field reports
        if named := next(filter(None, map(dates.zone_in, phrases.values())), None):
            if not str(args.get("timezone") or "").strip():
                return {**args, "timezone": named.key}
            return args | {name: dates.with_zone(it, named) for name, it in phrases.items()}
    return args


def or_else(key: str, owners: ZoneInfo) -> ZoneInfo:
    return ZoneInfo(key) if key else owners


def given(info: ValidationInfo) -> ZoneInfo | None:
    return ZoneInfo(key) if (key := info.data.get("timezone")) else None


def keeping_clock_time(
    changes: Mapping[str, Any], start: date, zone: ZoneInfo
) -> Mapping[str, Any]:
    """An edit of a card that starts then, in that zone. In a new zone it is at the same hour."""
    if "timezone" not in changes or not isinstance(start, datetime):
        return changes
    with suppress(dates.DateError):
        if dates.zone_named(str(changes["timezone"] or "")) == zone:
            return changes
    return {"start_time": dates.as_phrase(start.astimezone(zone)), **changes}


def _zone(text: str, info: ValidationInfo) -> str:
    """Days are the same in every zone."""
    if not text or info.data.get("all_day"):
        return ""
    return dates.zone_named(text).key


Zone = Annotated[Line, AfterValidator(_zone)]
