"""What the calendar says of addresses that would otherwise be warned of as strangers'."""

from contextlib import suppress
from datetime import datetime, timedelta

from assistant.accounts import Accounts, calendar_mail
from assistant.accounts.connecting import AccountError
from assistant.actions.calendar.event_kind import EventKind
from assistant.actions.kind import Kind

_AROUND = timedelta(days=60)


def newly_invited(kind: Kind, addresses: set[str]) -> set[str]:
    """Those of the addresses that the event does not have already. All are in lower case."""
    if not isinstance(kind, EventKind):
        return addresses
    named = {each.lower() for each in kind.arguments().get("attendees") or ()}
    return addresses & named - {each.lower() for each in kind.event.details.attendees}


def met(accounts: Accounts, now: datetime) -> set[str]:
    """The people of the meetings that the owner has called or accepted, in lower case.

    An unanswered invitation vouches for nobody, since anyone can send one.
    """
    with suppress(AccountError):
        return {
            address.lower()
            for event in accounts.calendar.between(now - _AROUND, now + _AROUND).events
            if event.answer == "accepted" or accounts.owner.has_address(event.organizer)
            for address in (event.organizer, *event.attendees)
        }
    return set()


def writing_of_events(accounts: Accounts, now: datetime) -> set[str]:
    """The senders of the mails that the calendar's lookups quote."""
    return {item.sender for item in calendar_mail.waiting(accounts, now).items}
