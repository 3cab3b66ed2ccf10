"""The accounts as a delegate sees them. They keep their names and ids, and never write."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.account import Account
from assistant.accounts.calendars import Calendar, Event
from assistant.accounts.mail import Mailbox
from assistant.accounts.narrowed.calendar import NarrowedCalendar, NoCalendar, TakingTime
from assistant.accounts.narrowed.closed import NarrowedTransport, refuse
from assistant.accounts.narrowed.contacts import NarrowedContacts
from assistant.accounts.narrowed.invitations import HiddenInvitations
from assistant.accounts.narrowed.mailbox import NamedMail, NarrowedMailbox
from assistant.accounts.one_click import OneClick


@dataclass(frozen=True)
class View:
    """What is to show."""

    calendar: bool
    mail: bool
    now: Callable[[], datetime]
    only: Account | None = None  # None shows every account
    named_mail: Collection[str] = ()  # the ids of mails that show even without `mail`
    hides_hold: Callable[[str], bool] = lambda offer_id: False

    def shows_mail_of(self, account: str) -> bool:
        return self.mail and (self.only is None or self.only.name == account)


def narrow(whole: Accounts, view: View) -> Accounts:
    """Without tools, uploads and reservations."""
    # No account has a name with a space.
    others: dict[str, TakingTime] = {
        "by mail": HiddenInvitations(whole, view.now, view.shows_mail_of)
    }
    if view.only is None:
        each = tuple(_account(whole, it, view) for it in whole.each)
        owner, contacts = whole.owner, NarrowedContacts(whole.contacts, with_jobs=view.mail)
        calendar = _calendar(whole, whole.calendar, each[0].name, view, others)
        mailbox = _mailbox(whole, whole.mailbox, view)
    else:
        each = (only := _account(whole, view.only, view),)
        owner, contacts = only.owner, NarrowedContacts(view.only.contacts, with_jobs=view.mail)
        others |= {
            it.name: it.calendar for it in whole.each if it.calendar and it.name != only.name
        }
        calendar = _calendar(whole, view.only.calendar or NoCalendar(), only.name, view, others)
        mailbox = only.mailbox or NamedMail(whole.mailbox, whole, ())
        # As for any first account, all its parts are there.
        each = (replace(only, calendar=only.calendar or NoCalendar(), contacts=contacts),)
    return Accounts(
        owner,
        calendar,
        mailbox,
        contacts,
        each[0].transport,
        sees_mail=any(it.sees_mail for it in each),
        one_click=OneClick(refuse, refuse),
        joined=each if whole.several or view.only else (),
        first_is_unused=whole.first_is_unused and view.only is None,
    )


def _account(whole: Accounts, account: Account, view: View) -> Account:
    return replace(
        account,
        mailbox=account.mailbox and _mailbox(whole, account.mailbox, view),
        calendar=account.calendar and _calendar(whole, account.calendar, account.name, view, {}),
        contacts=account.contacts and NarrowedContacts(account.contacts, with_jobs=view.mail),
        transport=account.transport and NarrowedTransport(account.transport),
    )


def _mailbox(whole: Accounts, mailbox: Mailbox, view: View) -> Mailbox:
    if view.mail:
        return NarrowedMailbox(mailbox, whole)
    return NamedMail(mailbox, whole, view.named_mail)


def _calendar(
    whole: Accounts, calendar: Calendar, account: str, view: View, others: Mapping[str, TakingTime]
) -> Calendar:
    def is_foreign(event: Event) -> bool:
        """An account that has no calendar keeps its events in the first one's."""
        if event.hold and view.hides_hold(event.hold):
            return True
        return bool(view.only) and calendar_accounts.acting_in(whole, event).name != account

    return (
        NarrowedCalendar(calendar, account, is_foreign, others) if view.calendar else NoCalendar()
    )
