"""When an approved action is carried out."""

from datetime import datetime, timedelta

from assistant import dates
from assistant.actions import kind_of, load
from assistant.errors import Invalid, checking
from assistant.ledger.records import Action, ActionStatus, Caution
from assistant.service import Service

FURTHEST = timedelta(days=366)
NOW = "now"  # in place of a time, it takes the time off a card
TIME_PASSED = "send_time_passed"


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
        return action.send_at
    if not isinstance(text, str):
        raise Invalid({"send_at": "Give it as text: a time in words or ISO 8601, or “now”."})
    if text.strip().lower() in ("", NOW):
        return None
    # An event's time would not be kept free meanwhile, and its plan would wait for it.
    if not kind_of(action.tool).can_be_set_for_later:
        raise Invalid({"send_at": "Only a mail can be set for later. Leave the time out."})
    now = service.now()
    with checking("send_at"):
        moment = dates.resolve_time(text, now, service.accounts.owner.hours)
    # Times of one zone subtract by the wall clock, which runs twice when summer time ends.
    ahead = timedelta(seconds=moment.timestamp() - now.timestamp())
    named = dates.describe_time(moment)
    if ahead <= timedelta():
        raise Invalid({"send_at": f"{named} has passed. Give a later time, or “now”."})
    if ahead > FURTHEST:
        raise Invalid({"send_at": f"{named} is more than a year away. Give an earlier time."})
    return moment
