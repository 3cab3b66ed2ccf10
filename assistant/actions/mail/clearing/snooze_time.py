"""The argument `snooze_until`: the moment that a day or a phrase means."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from assistant import dates
from assistant.actions.fields import Context, Control
from assistant.dates.clock import place
from assistant.dates.phrase import normalise, read_phrase
from assistant.dates.pieces import Clock, DateError, PartOfDay, Weekday
from assistant.owner import WorkingHours

FURTHEST = timedelta(days=366)


def _moment(text: str, anchor: datetime, hours: WorkingHours) -> datetime:
    moment, end = dates.resolve_period(text, anchor, hours)
    if moment.date() == anchor.date() and moment <= anchor and _weekday_alone(text):
        # Said on a Monday, "until Monday" means the next one.
        moment, end = dates.resolve_period(text, anchor + timedelta(days=1), hours)
    if moment == end:
        return moment
    if read_phrase(normalise(text)).get(PartOfDay) not in (None, PartOfDay.MORNING):
        raise ValueError(f'"{text}" has no time of day. Add one.')
    return place(datetime.combine(moment.date(), hours.start), anchor.tzinfo)


def _weekday_alone(text: str) -> bool:
    with suppress(DateError):  # ISO 8601 is no phrase
        phrase = read_phrase(normalise(text))
        return bool(phrase.get(Weekday)) and phrase.has_only(Weekday, Clock, PartOfDay)
    return False


def _return_time(value: object, info: ValidationInfo) -> datetime | None:
    if not value or (isinstance(value, str) and not value.strip()):
        return None
    if not isinstance(value, str):
        raise ValueError("Give it as text: a day or a time, in words or ISO 8601.")
    context = Context.of(info)
    if not context.accounts or value == (context.editing or {}).get("snooze_until"):
        return datetime.fromisoformat(value).astimezone(context.anchor.tzinfo)
    text = re.sub(r"(?i)^for ", "in ", re.sub(r"(?i)^(until|till) ", "", value.strip()))
    moment = _moment(text, context.anchor_for(text, "snooze_until"), context.accounts.owner.hours)
    ahead = timedelta(seconds=moment.timestamp() - context.anchor.timestamp())
    if ahead <= timedelta():
        raise ValueError(f"{dates.describe_time(moment)} has passed. Give a later time.")
    if ahead > FURTHEST:
        raise ValueError(
            f"{dates.describe_time(moment)} is over a year away. Give an earlier time."
        )
    return moment


SnoozeTime = Annotated[
    datetime | None,
    PlainValidator(_return_time),
    PlainSerializer(lambda value: value.isoformat(), when_used="unless-none"),
    WithJsonSchema({"type": "string"}),
    Control.TIME,
]
