"""The times of an event as arguments: moments, or days for an all-day event."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from assistant import dates
from assistant.accounts.calendars import NotEditable, repeat_rules, rule_dates
from assistant.accounts.calendars.changes import Author, Details
from assistant.accounts.calendars.clock import Clock, in_zone
from assistant.accounts.calendars.drafts import Snapshot
from assistant.actions.calendar import zoned
from assistant.actions.fields import Context, Control, Line

END_HINT = "A time or a length. All day: its last day in words, or in ISO the day after its last."
_DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WEEKLY = re.compile(rf"\bevery ({_WEEKDAY})\b|\b({_WEEKDAY})s\b", re.IGNORECASE)


@dataclass(frozen=True)
class _SameLength:
    """Stands for the end in an edit that gives none. It holds the times that the card had."""

    start: date
    end: date

    def end_after(self, start: date, clock: Clock) -> date:
        if isinstance(start, datetime) == isinstance(self.start, datetime):
            return clock.end(start, clock.length(self.start, self.end))
        # To or from all day, it is the number of days that stays.
        last_day = (clock.wall(self.end) - timedelta.resolution).date()
        further = last_day - clock.wall(self.start).date()
        if isinstance(start, datetime):
            return clock.end(start + further, _HOUR)
        return start + further + _DAY


def keeping_length(changes: Mapping[str, Any], start: date, end: date) -> Mapping[str, Any]:
    """An edit of a card with these times. Unless it gives an end, that moves with the start."""
    if changes.keys() & {"start_time", "all_day"}:
        return {"end_time": _SameLength(start, end), **changes}
    return changes


def weekly_if_said(args: Any) -> Any:
    """A start such as "Tuesdays 6pm" is the next Tuesday, and repeats unless a rule is given."""
    start = args.get("start_time") if isinstance(args, dict) else None
    if not (isinstance(start, str) and _WEEKLY.search(start)):
        return args
    said = {"start_time": _WEEKLY.sub(r"\1\2", start), "repeat": args.get("repeat") or "WEEKLY"}
    return args | said


def as_typed(start: date, end: date) -> dict[str, date]:
    """For a form, where an all-day event ends on its last day."""
    return {"start_time": start, "end_time": end if isinstance(end, datetime) else end - _DAY}


def _phrase(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Give it as text: a time in words or ISO 8601, or a length with its unit.")
    return value


def _start(value: object, info: ValidationInfo) -> date:
    text, context = _phrase(value), Context.of(info)
    anchor, zone = context.anchor_for(text, "start_time"), zoned.given(info)
    if info.data.get("all_day"):
        return dates.resolve_start_day(text, anchor)
    if zone and anchor is not context.anchor:  # the day that the form shows
        anchor = anchor.astimezone(zone)
    found = dates.resolve_moment_or_day(dates.with_zone(text, zone), anchor, context.hours)
    if not isinstance(found, datetime):
        raise ValueError("This has no time of day. Add one, or make it an all-day event.")
    return found.astimezone(context.anchor.tzinfo)


def _end(value: object, info: ValidationInfo) -> date | None:
    context = Context.of(info)
    if (start := info.data.get("start_time")) is None:
        _check_alone(value, context)
        return None
    usual = "1 hour" if isinstance(start, datetime) else "1 day"
    return _end_after(usual if _is_blank(value) else value, start, info)


def _is_blank(value: object) -> bool:
    return not (isinstance(value, _SameLength) or _phrase(value or "").strip())


def _check_alone(end: object, context: Context) -> None:
    """The start is at fault, so all that a form can be told of the end is whether it reads."""
    if context.editing and isinstance(end, str) and end.strip():
        dates.check_end(end, context.anchor)


def _end_after(
    value: object, start: date, info: ValidationInfo, current: Details | None = None
) -> date:
    context = Context.of(info)
    if isinstance(value, _SameLength):
        return value.end_after(start, Clock(context.anchor.tzinfo or UTC))
    text = _phrase(value).strip()
    if context.editing and dates.is_bare_time(text) and _card_length(context, current) > _DAY:
        raise ValueError("This event lasts several days, so give the day of its end as well.")
    if isinstance(start, datetime):
        text = dates.with_zone(text, zoned.given(info))
        return dates.resolve_end(text, start, context.anchor, context.hours)
    return dates.resolve_end_day(text, start, context.anchor)


def _card_length(context: Context, current: Details | None) -> timedelta:
    start, end = context.on_card("start_time"), context.on_card("end_time")
    if current and not end:
        return current.end - current.start
    if current and not start:
        start = Clock(context.anchor.tzinfo or UTC).moment(current.start)
    return end - start if start and end else timedelta()


def _new_start(value: object, info: ValidationInfo) -> date | None:
    if not (text := _phrase(value or "").strip()):
        return None
    anchor, current = Context.of(info).anchor, _current(info)
    if current is None:
        return dates.resolve_moment_or_day(text, anchor, Context.of(info).hours)
    if isinstance(current.start, datetime):
        shown = Context.of(info).on_card("start_time")
        return _moved(text, shown or current.start, current.zone, info)
    return _day(text, anchor)


def _moved(text: str, start: datetime, home: str, info: ValidationInfo) -> datetime:
    """`home` is the zone that the event lives in, if that is not the owner's."""
    context, zone = Context.of(info), zoned.given(info)
    anchor = context.anchor
    if zone and context.editing and dates.is_bare_time(text):  # on the day that the form shows
        anchor = anchor.astimezone(zone)
    new = dates.resolve_move(dates.with_zone(text, zone), start, anchor, context.hours)
    if home and not zone and new.time() == start.time() and not dates.names_time_of_day(text):
        # The day is the owner's, and the time of day that stays is the event's own.
        new = start.astimezone(ZoneInfo(home)) + (new.date() - start.date())
    return new.astimezone(context.anchor.tzinfo)


def _new_end(value: object, info: ValidationInfo) -> date | None:
    context = Context.of(info)
    if _is_blank(value):
        return None
    if "start_time" not in info.data:
        _check_alone(value, context)
        return None
    if (current := _current(info)) is None:
        return _new_start(value, info)
    return _end_after(value, info.data.get("start_time") or current.start, info, current)


def _day(text: str, anchor: datetime) -> date:
    if dates.is_bare_time(text) or not dates.names_whole_day(text, anchor):
        raise ValueError(
            "This event lasts all day, so give a day with no time. "
            "To give it a time, cancel it and create a new one."
        )
    return dates.resolve_start_day(text, anchor)


def _current(info: ValidationInfo) -> Details | None:
    """The event that a phrase is about. Stored arguments are resolved already."""
    accounts = Context.of(info).accounts
    if accounts is None or "event_id" not in info.data:
        return None
    found = accounts.calendar.find(info.data["event_id"])
    if found.not_editable:
        raise ValueError(found.not_editable)
    scope = {name: info.data.get(name, False) for name in ("whole_series", "and_following")}
    target = replace(found.target, **scope)
    try:
        return Snapshot.of(found.version, target, Author.of(accounts.owner)).details
    except NotEditable as refusal:
        raise ValueError(str(refusal)) from None


def _rule(text: str, info: ValidationInfo) -> str:
    start = info.data.get("start_time")
    return repeat_rules.read(text, _in(zoned.given(info), start)) if text and start else text


def _new_rule(text: str, info: ValidationInfo) -> str:
    if not text or (current := _current(info)) is None:
        return text
    zone = zoned.given(info) or (ZoneInfo(current.zone) if current.zone else None)
    start = _in(zone, info.data.get("start_time") or current.start)
    rule = repeat_rules.read(text, start)
    if rule_dates.first_from(rule, in_zone(start, UTC).replace(tzinfo=None)) is None:
        raise ValueError("This rule gives no date. Check its days and months.")
    return rule


def _in(zone: ZoneInfo | None, start: date) -> date:
    return start.astimezone(zone) if zone and isinstance(start, datetime) else start


_AS_ISO = PlainSerializer(lambda value: value.isoformat(), when_used="unless-none")
_AS_STRING = WithJsonSchema({"type": "string"})
Start = Annotated[date, PlainValidator(_start), _AS_ISO, _AS_STRING, Control.TIME]
End = Annotated[date, PlainValidator(_end), _AS_ISO, _AS_STRING, Control.TIME]
NewStart = Annotated[date | None, PlainValidator(_new_start), _AS_ISO, _AS_STRING, Control.TIME]
NewEnd = Annotated[date | None, PlainValidator(_new_end), _AS_ISO, _AS_STRING, Control.TIME]
Rule = Annotated[Line, AfterValidator(_rule)]
NewRule = Annotated[Line, AfterValidator(_new_rule)]
