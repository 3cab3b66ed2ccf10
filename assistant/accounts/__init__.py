"""The owner's mail, calendar, contacts and tools, each behind a small protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from assistant.accounts.account import Account
from assistant.accounts.calendars import Calendar
from assistant.accounts.calendars.reservations import Reservations
from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts import AddressBook
from assistant.accounts.contacts.directory import Directory
from assistant.accounts.contacts.joined import account_of
from assistant.accounts.mail import Attachment, Mailbox, Transport
from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.tagged import tag_in
from assistant.accounts.naming import MAIN, tag_of
from assistant.accounts.one_click import OneClick
from assistant.accounts.tools import SearchEngine, ToolServer
from assistant.accounts.uploads import FileInfo, Uploads
from assistant.errors import NotFound
from assistant.owner import Owner

# A file of an attached mail has that mail's file id, this sign, and its number.
INSIDE = "~"
MAX_DEPTH = 5
NO_MAILBOX = (
    "No mailbox is connected, so no mail can be seen, except what is put into the data folder. "
    "Connect one under Mailbox in Settings."
)


@dataclass(frozen=True)
class Accounts:
    """With several accounts, the calendar, the mailbox and the contacts span them all."""

    owner: Owner  # as in the first account, but with the addresses of all
    calendar: Calendar
    mailbox: Mailbox
    contacts: AddressBook
    transport: Transport | None  # the first account's; without one, mail is only kept
    mcp: Mapping[str, ToolServer] = field(default_factory=dict)
    search: SearchEngine | None = None
    # False while the local Maildir stands in. Another program may deliver into that, so it is
    # still worth watching, but finding nothing there does not show that nothing came.
    sees_mail: bool = True
    uploads: Uploads | None = None  # None while accounts are only being tried
    reservations: Reservations | None = None  # None then too
    one_click: OneClick = field(default_factory=OneClick)  # asks a list's server to unsubscribe
    joined: tuple[Account, ...] = ()  # all of them, if there are several
    first_is_unused: bool = False  # it has no address and no server, only the data folder
    # Without any, nothing is gained by finding out whether a mail is about a private event.
    has_delegates: Callable[[], bool] = lambda: True

    @property
    def several(self) -> bool:
        return bool(self.joined)

    @property
    def each(self) -> tuple[Account, ...]:
        """The first account first."""
        parts = (self.mailbox, self.calendar, self.contacts, self.transport)
        return self.joined or (Account(MAIN, self.owner, *parts, self.sees_mail),)

    @property
    def in_use(self) -> tuple[Account, ...]:
        return self.each[1:] if self.several and self.first_is_unused else self.each

    @property
    def first_that_sends(self) -> Account:
        """If none can, the first that can keep a mail."""
        return next((it for it in self.each if it.transport), self.usual(lambda it: it.mailbox))

    def usual(self, part: Callable[[Account], object]) -> Account:
        """The one that gets a new event or contact if nothing speaks for another.

        That is the first. While it is unused, it is the next one that has this part.
        """
        return next(filter(part, self.in_use), self.each[0])

    def named(self, name: str) -> Account:
        for account in self.each:
            if account.name == name:
                return account
        raise NotFound(
            f"The account “{name[:60]}” is not in the settings. "
            f"The accounts are: {', '.join(account.name for account in self.each)}.",
            code="account_not_found",
        )

    def with_address(self, address: str) -> Account | None:
        """The one that gets the mail for this address."""
        return next((it for it in self.each if it.owner.address_behind(address)), None)

    def of_message(self, message_id: str) -> Account:
        """The one that holds a mail, or a file of a mail. Raises NotFound if it is removed."""
        for account in self.each:
            if tag_of(account.name) == tag_in(message_id):
                return account
        raise NotFound("That mail is in an account that has been removed from the settings.")

    def of_contact(self, id_or_book: str) -> Account:
        """The one that holds a contact or an address book. Raises NotFound if it is removed."""
        if name := account_of(id_or_book, [account.name for account in self.each]):
            return self.named(name)
        raise NotFound("That contact is in an account that has been removed from the settings.")

    def homes(self, only: str = "") -> dict[str, Owner]:
        """If there are several accounts, who the owner is in each, or in that one."""
        return {it.name: it.owner for it in self.joined if only in ("", it.name)}

    @property
    def directory(self) -> Directory:
        return Directory(self.contacts, self.mailbox)

    def attachment(self, file_id: str) -> Attachment:
        """A file of a mail, or one that the person has added. Raises NotFound."""
        outermost, *numbers = file_id.split(INSIDE, MAX_DEPTH)
        found = self._outermost(outermost)
        for number in numbers:
            found = found and _inside(found, number)
        if found is None:
            raise NotFound(
                f"No file has the id {file_id[:60]!r}. Use one that a mail or a request lists."
            )
        return replace(found, id=file_id)

    def file_info(self, file_id: str) -> FileInfo:
        """It costs little for a file that was added. A mail's has to be read. Raises NotFound."""
        added = self.uploads.info(file_id) if self.uploads else None
        return added or FileInfo.of(self.attachment(file_id))

    def _outermost(self, file_id: str) -> Attachment | None:
        message_id, dot, _ = file_id.rpartition(".")
        if not dot:
            return self.uploads.read(file_id) if self.uploads else None
        try:
            message = self.mailbox.read(message_id)
        except NotFound:
            return None
        files = (*message.attachments, *message.pictures)
        return next((each for each in files if each.id == file_id), None)


def _inside(mail: Attachment, number: str) -> Attachment | None:
    try:
        files = read_mail(mail.content).attachments
    except Unreadable:
        return None
    return next((each for each in files if each.id.rpartition(".")[2] == number), None)
