"""Warnings about a contact. Once saved, it decides where mail for that name goes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts import Book, Contact, Create, Details, Update
from assistant.accounts.contacts.directory import Directory, described
from assistant.accounts.contacts.names import name_words, shown
from assistant.accounts.mail.relays import is_robot
from assistant.actions.contacts.arguments import holders
from assistant.actions.fields import printable_line
from assistant.ledger.records import Caution

_MOST_NAMED = 3


def about(change: Create | Update, book: Book, directory: Directory) -> list[Caution]:
    own, before = (change.contact_id, change.before) if isinstance(change, Update) else ("", None)
    after, found = change.after, []

    def others(contacts: Iterable[Contact]) -> str:
        return _listed(described(each) for each in contacts if each.id != own)

    for address in after.emails:
        if before and address in before.emails:
            continue
        if before:
            found.append(_new_address(before, after, address))
        if taken := others(holders(book, address)):
            found.append(Caution("address_taken", f"{address} is also that of {taken}.", address))
        found += _from_past_mail(after, address, directory, is_new=not before)
    name = None if before and before.name == after.name else name_words(after.name)
    if name and (namesakes := others(each for each in book.contacts if name <= each.words)):
        message = f"You have a contact of that name already: {namesakes}. This makes a second."
        found.append(Caution("namesake", message))
    return found


def called(details: Details) -> str:
    return f"“{shown(details.name or details.emails[0])}”"


def _new_address(before: Details, after: Details, address: str) -> Caution:
    """A mail that says "I have a new address" is the usual way to take over a name."""
    certainty = "will" if {*before.emails}.isdisjoint(after.emails) else "can"
    message = (
        f"Mail for {called(after)} {certainty} then go to {address}, with no warning. "
        "Be sure that the address is theirs."
    )
    return Caution("new_address", message, address)


def _from_past_mail(
    after: Details, address: str, directory: Directory, *, is_new: bool
) -> Iterator[Caution]:
    relays: set[str] = set()
    usual: list[str] = []
    with suppress(AccountError):  # the mailbox is no reason to keep a contact out
        relays = {relay.address.lower() for relay, _ in directory.relayed(after.name)}
        usual = [each.emails[0] for each in directory.in_past_mail(after.name)] if is_new else []
    if is_robot(address) or address.lower() in relays:
        message = f"{address} is the address of a list or a program, and not one person's."
        yield Caution("shared_address", message, address)
    if others := _listed(each for each in usual if each.lower() != address.lower()):
        message = f"Past mail has {called(after)} at {others}. Check {address}."
        yield Caution("other_address", message, address)


def _listed(items: Iterable[str]) -> str:
    return printable_line(", ".join(islice(items, _MOST_NAMED)), 500)
