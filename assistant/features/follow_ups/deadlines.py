"""The type of argument for a deadline, which may name a day and no time."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from assistant import dates
from assistant.actions.fields import Context, Control
from assistant.owner import WorkingHours

FURTHEST = timedelta(days=366)

_PLAINER = (
    (r"^(?:by|until|till) |(?:之|以)?前$", ""),
    (r"^within ", "in "),
    (r"^(?:the )?end of (?:the )?day$", "today"),
    (r"^(?:the )?end of (?:the )?(week|month|year)$", r"this \1"),
    (r"^(?:the )?end of (?:(?:the )?day )?", ""),
)


def _resolve(value: object, info: ValidationInfo) -> datetime:
    if not isinstance(value, str):
        raise ValueError("Give the deadline as text: ISO 8601 or a phrase.")
    context, field = Context.of(info), str(info.field_name)
    if context.accounts is None:
        return dates.resolve_time(value, context.anchor)
    phrase = " ".join(value.split())
    for pattern, plain in _PLAINER:
        phrase = re.sub(pattern, plain, phrase, flags=re.IGNORECASE)
    anchor, hours = context.anchor_for(phrase, field), context.accounts.owner.hours
    deadline, end = dates.resolve_period(phrase, anchor, hours)
    if deadline != end:
        day = _last_working_day(deadline.date(), end.date(), hours)
        deadline = dates.resolve_time(f"{day}T{hours.end:%H:%M}", anchor)
    if deadline != context.on_card(field):
        _check_ahead(deadline, context.anchor)
    return deadline


def _last_working_day(first: date, end: date, hours: WorkingHours) -> date:
    days = [first + timedelta(days=count) for count in range((end - first).days)]
    return max([day for day in days if day.weekday() in hours.weekdays] or days)


def _check_ahead(deadline: datetime, now: datetime) -> None:
    ahead = timedelta(seconds=deadline.timestamp() - now.timestamp())
    if ahead <= timedelta():
        raise ValueError(f"{dates.describe_time(deadline)} has passed. Give a later deadline.")
    if ahead > FURTHEST:
        raise ValueError(
            f"{dates.describe_time(deadline)} is more than a year away. Give an earlier deadline."
        )


Deadline = Annotated[
    datetime,
    PlainValidator(_resolve),
    PlainSerializer(datetime.isoformat),
    WithJsonSchema({"type": "string"}),
    Control.TIME,
]
