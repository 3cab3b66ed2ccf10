"""The time zones that the address book gives for people."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo

from assistant import dates
from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts import AddressBook

log = logging.getLogger(__name__)


def zones_of(contacts: AddressBook, addresses: Iterable[str]) -> dict[str, tzinfo]:
    """By address in lower case, where known. An address book that is away knows none."""
    if not (wanted := dict.fromkeys(address.lower() for address in addresses)):
        return {}
    try:
        book = contacts.read()
    except AccountError as error:
        log.warning("contacts.no_zones", extra={"cause": type(error).__name__})
        return {}
    found: dict[str, set[tzinfo]] = defaultdict(set)
    for contact in book.contacts:
        for address in map(str.lower, contact.emails if contact.zone else ()):
            if address in wanted and (zone := _read(contact.zone)):
                found[address].add(zone)
    # Two cards that disagree about one address settle nothing.
    return {address: found[address].pop() for address in wanted if len(found[address]) == 1}


def _read(text: str) -> tzinfo | None:
    """RFC 2426 has free words such as "-05:00; EST; Raleigh/North America". A name goes first."""
    parts = [part.strip() for part in text.split(";")[:5]]
    names = [part for part in parts if not part.startswith(("+", "-"))]
    for candidate in (*names, *(f"UTC{part}" for part in parts if part not in names)):
        with suppress(dates.DateError):
            return dates.read_zone(candidate)
    return None
