"""When an approved action is carried out."""

from datetime import datetime, timedelta

from assistant import dates
from assistant.actions import kind_of, load
from assistant.errors import Invalid, checking
from assistant.ledger.records import Action
from assistant.service import Service

FURTHEST = timedelta(days=366)


def undo_delay(service: Service, action: Action) -> timedelta:
    """Only what reaches other people waits, since the rest can be put right afterwards."""
    return service.undo_delay if load(action, service.now()).people() else timedelta()


def send_time(service: Service, action: Action, text: str) -> datetime:
    """The moment that `text` names, in ISO 8601 or as a phrase."""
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
        raise Invalid({"send_at": f"{named} has passed. Give a later time, or none to send now."})
    if ahead > FURTHEST:
        raise Invalid({"send_at": f"{named} is more than a year away. Give an earlier time."})
    return moment
