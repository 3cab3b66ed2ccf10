"""The owner's mail, calendar and contacts, each behind a small protocol."""

from dataclasses import dataclass

from assistant.accounts.calendars import Calendar
from assistant.accounts.contacts import AddressBook
from assistant.accounts.contacts.directory import Directory
from assistant.accounts.mail import Mailbox, Transport
from assistant.owner import Owner


@dataclass(frozen=True)
class Accounts:
    owner: Owner
    calendar: Calendar
    mailbox: Mailbox
    contacts: AddressBook
    transport: Transport | None  # without one, mail is only kept in the mailbox

    @property
    def directory(self) -> Directory:
        return Directory(self.contacts, self.mailbox)
