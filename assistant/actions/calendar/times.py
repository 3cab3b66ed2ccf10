"""The times of an event as arguments: moments, or days for an all-day event."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from assistant import dates
from assistant.accounts.calendars.editing import NotEditable, rules
from assistant.accounts.calendars.editing.clock import Clock
from assistant.accounts.calendars.editing.series import Details
from assistant.actions.calendar.terms import EventTerms
from assistant.actions.fields import Context, Control, Line

START_HINT = "The person's own words for the day and time, or ISO 8601."
END_HINT = (
    "A time, as for the start, or a duration. For an all-day event, a day in words is its last "
    "day, and an ISO 8601 date is the day after its last."
)
_DAY = timedelta(days=1)


def as_typed(start: date, end: date) -> dict[str, str]:
    """For a form. Days are in words, because an end in ISO 8601 is the day after the last."""
    if isinstance(start, datetime):
        return {"start_time": f"{start:%Y-%m-%d %H:%M}", "end_time": f"{end:%Y-%m-%d %H:%M}"}
    words = dates.describe_day(start), dates.describe_day(end - timedelta(1))
    return {"start_time": words[0].partition(" ")[2], "end_time": words[1].partition(" ")[2]}


def _phrase(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Give the time as text: ISO 8601 or a phrase.")
    return value


def _start(value: object, info: ValidationInfo) -> date:
    resolve = dates.resolve_start_day if info.data.get("all_day") else dates.resolve_time
    text = _phrase(value)
    return resolve(text, Context.of(info).anchor_for(text, "start_time"))


def _end(value: object, info: ValidationInfo) -> date:
    anchor = Context.of(info).anchor
    start = info.data.get("start_time") or (anchor.date() if info.data.get("all_day") else anchor)
    return _end_after(_phrase(value), start, Context.of(info))


def _end_after(text: str, start: date, context: Context, current: Details | None = None) -> date:
    if context.editing and dates.is_bare_time(text) and _card_length(context, current) > _DAY:
        raise ValueError("This event lasts several days, so give the day of its end as well.")
    if isinstance(start, datetime):
        return dates.resolve_end(text, start, context.anchor)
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
        return dates.resolve_moment_or_day(text, anchor)
    if isinstance(current.start, datetime):
        shown = Context.of(info).on_card("start_time")
        return dates.resolve_move(text, shown or current.start, anchor)
    return _day(text, anchor)


def _new_end(value: object, info: ValidationInfo) -> date | None:
    if not (text := _phrase(value or "").strip()):
        return None
    if (current := _current(info)) is None:
        return _new_start(text, info)
    return _end_after(text, info.data.get("start_time") or current.start, Context.of(info), current)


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
    try:
        terms = EventTerms.at(accounts.calendar.find(info.data["event_id"]), accounts)
        return terms.target(info.data.get("whole_series", False)).details
    except NotEditable as refusal:
        raise ValueError(str(refusal)) from None


def _rule(text: str, info: ValidationInfo) -> str:
    start = info.data.get("start_time")
    return rules.read(text, start) if text and start else text


_AS_ISO = PlainSerializer(lambda value: value.isoformat(), when_used="unless-none")
_AS_STRING = WithJsonSchema({"type": "string"})
Start = Annotated[date, PlainValidator(_start), _AS_ISO, _AS_STRING, Control.TIME]
End = Annotated[date, PlainValidator(_end), _AS_ISO, _AS_STRING, Control.TIME]
NewStart = Annotated[date | None, PlainValidator(_new_start), _AS_ISO, _AS_STRING, Control.TIME]
NewEnd = Annotated[date | None, PlainValidator(_new_end), _AS_ISO, _AS_STRING, Control.TIME]
Rule = Annotated[Line, AfterValidator(_rule)]
