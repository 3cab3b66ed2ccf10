"""An address book with only what turns a name into an address."""

from dataclasses import replace

from assistant.accounts.contacts import AddressBook, Book, Contact, Stored
from assistant.accounts.narrowed.closed import Closed
from assistant.errors import NotFound


class NarrowedContacts(Closed):
    def __init__(self, contacts: AddressBook | None, *, with_jobs: bool) -> None:
        """Jobs tell to whom a mail to "the lawyer" goes, and what to call them."""
        self._contacts, self._with_jobs = contacts, with_jobs

    def read(self) -> Book:
        if self._contacts is None:
            return Book(())
        book = self._contacts.read()
        # The real entry quotes a file's name or a part of the card.
        names = {entry: f"card {number}" for number, entry in enumerate(book.unreadable, 1)}
        return Book(
            tuple(self._bare(each) for each in book.contacts if each.emails),
            tuple(names.values()),
            tuple(replace(it, members=tuple(map(self._bare, it.members))) for it in book.groups),
            {names.get(entry, "a card"): self._bare(it) for entry, it in book.remains.items()},
        )

    def books(self) -> list[str]:
        return []

    def find(self, contact_id: str) -> Stored:
        raise NotFound("There is no such contact.")

    def _bare(self, it: Contact) -> Contact:
        """Its zone stays, since the card of a meeting shows the guests' local times."""
        names = Contact(it.name, it.emails, it.nicknames, it.groups, it.preferred, it.parts)
        bare = replace(names, zone=it.zone, account=it.account)
        if not self._with_jobs:
            return bare
        return replace(bare, title=it.title, roles=it.roles, company=it.company, units=it.units)
