"""Putting cards together into an address book, with its groups."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import unquote

from assistant.accounts.contacts import Book, Contact, Group
from assistant.accounts.contacts.names import fold, read_addresses
from assistant.accounts.contacts.vcard import Card, bare_uid


def assemble(cards: Iterable[Card]) -> Book:
    sound, remains = [], {}
    for card in cards:
        if card.fault:
            remains[f"{card.label} ({card.fault})"] = card.contact
        else:
            sound.append(card)
    people = sorted(
        (card.contact for card in sound if card.members is None),
        key=lambda contact: (fold(contact.name or contact.emails[0]), contact.emails),
    )
    by_uid = {card.uid: card for card in sound if card.uid}
    listed = [_group(card, by_uid) for card in sound if card.members is not None]
    return Book(
        contacts=_with_groups(people, listed),
        unreadable=tuple(remains),
        groups=tuple(sorted([*_categories(people), *listed], key=lambda group: fold(group.name))),
        remains=remains,
    )


def _categories(people: list[Contact]) -> list[Group]:
    names: dict[str, str] = {}
    members = defaultdict(list)
    for contact in people:
        for name in contact.groups:
            members[names.setdefault(name.casefold(), name)].append(contact)
    return [Group(name, tuple(contacts)) for name, contacts in members.items()]


def _group(card: Card, by_uid: Mapping[str, Card]) -> Group:
    members, missing = [], []
    references, seen = list(card.members or ()), {card.uid}
    for reference in references:  # it grows by the members of each group within the group
        uid = bare_uid(reference)
        if uid in seen:
            continue
        seen.add(uid)
        if member := by_uid.get(uid):
            if member.members is None:
                members.append(member.contact)
            references += member.members or ()
        elif uid.startswith("mailto:") and (addresses := read_addresses(unquote(reference))):
            members += [Contact("", (address,)) for address in addresses]
        else:
            missing.append(reference)
    return Group(card.contact.name, tuple(members), tuple(missing))


def _with_groups(people: list[Contact], listed: list[Group]) -> tuple[Contact, ...]:
    """Each person once, also showing the groups whose own cards list them."""
    names: dict[Contact | str, list[str]] = defaultdict(list)
    for group in listed:
        for member in group.members:
            names[member if member.name else member.emails[0].lower()].append(group.name)
    contacts = []
    for person in dict.fromkeys(people):
        more = [*names[person], *(name for email in person.emails for name in names[email.lower()])]
        contacts.append(replace(person, groups=tuple(dict.fromkeys([*person.groups, *more]))))
    return tuple(contacts)
