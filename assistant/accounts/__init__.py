"""The owner's mail, calendar, contacts and tools, each behind a small protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from assistant.accounts.calendars import Calendar
from assistant.accounts.contacts import AddressBook
from assistant.accounts.contacts.directory import Directory
from assistant.accounts.mail import Mailbox, Transport
from assistant.accounts.tools import SearchEngine, ToolServer
from assistant.owner import Owner


@dataclass(frozen=True)
class Accounts:
    owner: Owner
    calendar: Calendar
    mailbox: Mailbox
    contacts: AddressBook
    transport: Transport | None  # without one, mail is only kept in the mailbox
    mcp: Mapping[str, ToolServer] = field(default_factory=dict)
    search: SearchEngine | None = None

    @property
    def directory(self) -> Directory:
        return Directory(self.contacts, self.mailbox)
