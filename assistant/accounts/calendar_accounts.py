"""Which account an event, a calendar or an invitation belongs to.

An account with no calendar of its own keeps its events in the first account's.
"""

from assistant.accounts import Accounts
from assistant.accounts.account import Account
from assistant.accounts.calendars import Calendar, Event, names
from assistant.accounts.naming import MAIN
from assistant.errors import NotFound


def calendar_of(accounts: Accounts, name: str) -> Calendar:
    """That account's own. Raises NotFound if the settings no longer have it."""
    if (calendar := accounts.named(name).calendar) is None:
        raise NotFound(f"The account “{name}” no longer has a calendar in the settings.")
    return calendar


def keeper_of(accounts: Accounts, name: str) -> str:
    """The account whose calendar keeps this one's events."""
    return name if accounts.named(name).calendar else accounts.each[0].name


def of_calendar(accounts: Accounts, calendar: str) -> str:
    """A name that tells no account is the first one's, which for a delegate need not be `main`."""
    found = names.account_of(calendar, [it.name for it in accounts.each if accounts.several])
    return accounts.each[0].name if found == MAIN else found


def acting_in(accounts: Accounts, event: Event) -> Account:
    """The account as which the owner takes part in the event, and from which its mail leaves."""
    keeper, people = accounts.named(event.account), (event.organizer, *event.attendees)
    kept = (it for it in accounts.each if keeper_of(accounts, it.name) == keeper.name)
    return next((it for it in kept if any(map(it.owner.has_address, people))), keeper)


def writable_elsewhere(accounts: Accounts, name: str) -> tuple[str, ...]:
    """The calendars of the other accounts."""
    every = accounts.calendar.calendars() if accounts.several else []
    return tuple(each.name for each in every if each.writable and each.account != name)
