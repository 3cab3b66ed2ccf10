"""When an approved action is carried out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from assistant import dates
from assistant.actions import is_draft, kind_of, load
from assistant.actions.kind import Unclear
from assistant.errors import Invalid
from assistant.ledger.records import Action, ActionStatus, Caution
from assistant.owner import WorkingHours
from assistant.service import Service

FURTHEST = timedelta(days=366)
NOW = "now"  # in place of a time, it takes the time off a card
TIME_PASSED = "send_time_passed"
_HOURS_AROUND_WORK = 2


def undo_delay(service: Service, action: Action) -> timedelta:
    """Only what reaches other people waits, since the rest can be put right afterwards."""
    return service.undo_delay if load(action, service.now()).people() else timedelta()


def has_passed(action: Action, now: datetime) -> bool:
    """Whether it waits for a decision, and the time on its card has come and gone."""
    pending = action.status is ActionStatus.PENDING
    return pending and action.send_at is not None and action.send_at <= now


def notices(action: Action, now: datetime) -> list[Caution]:
    """`now` is in the owner's zone."""
    if not (action.send_at and has_passed(action, now)):
        return []
    named = dates.describe_time(action.send_at.astimezone(now.tzinfo))
    message = f"This was set for {named}, which has passed. If you approve it, it goes at once."
    return [Caution(TIME_PASSED, message)]


def send_time(service: Service, action: Action, text: object) -> datetime | None:
    """The card's time once `text` is given for it, in ISO 8601 or as a phrase. None keeps it."""
    if text is None:
        return None if is_draft(action.tool, action.effect.args) else action.send_at
    return read(service, action.tool, action.effect.args, text, service.now())


def read(
    service: Service, tool: str, args: Mapping[str, Any], text: object, anchor: datetime
) -> datetime | None:
    """The time at which an action of that tool is to go, or None for at once."""
    if not isinstance(text, str):
        raise Invalid({"send_at": "Give it as text: a time in words or ISO 8601, or “now”."})
    if text.strip().lower() in ("", NOW):
        return None
    # An event's time would not be kept free meanwhile, and its plan would wait for it.
    if not kind_of(tool).can_be_set_for_later:
        raise Invalid({"send_at": "Only a mail can be set for later. Leave the time out."})
    if is_draft(tool, args):
        raise Invalid({"send_at": "A draft is not sent. Give a time or save a draft, not both."})
    try:
        moment = _nearest_to_work(text, anchor, service.accounts.owner.hours)
    except dates.UnclearTime as error:
        raise Unclear({"send_at": str(error)}, str(error)) from None
    except ValueError as error:
        raise Invalid({"send_at": str(error)}) from None
    now = service.now()
    # Times of one zone subtract by the wall clock, which runs twice when summer time ends.
    ahead = timedelta(seconds=moment.timestamp() - now.timestamp())
    named = dates.describe_time(moment)
    if ahead <= timedelta():
        raise Invalid({"send_at": f"{named} has passed. Give a later time, or “now”."})
    if ahead > FURTHEST:
        raise Invalid({"send_at": f"{named} is more than a year away. Give an earlier time."})
    return moment


def _nearest_to_work(text: str, anchor: datetime, hours: WorkingHours) -> datetime:
    """Unlike a meeting, a mail is often meant for just before or after work: "at 8" is 08:00."""
    for _ in range(_HOURS_AROUND_WORK):
        with suppress(dates.UnclearHour):
            return dates.resolve_time(text, anchor, hours)
        start, end = time(max(hours.start.hour - 1, 0)), time(min(hours.end.hour + 1, 23))
        hours = replace(hours, start=start, end=end)
    return dates.resolve_time(text, anchor, hours)
