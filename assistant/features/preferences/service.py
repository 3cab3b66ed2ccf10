"""The owner's lasting preferences: keeping them, and putting them before a model."""

import logging
from contextlib import suppress

from assistant.errors import NotFound, checking
from assistant.features.preferences import store
from assistant.features.preferences.store import Preference
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, new_id
from assistant.service import Service
from assistant.service.delegates import authority

log = logging.getLogger(__name__)

HEADING = (
    "The person's lasting preferences. Follow them unless the request says otherwise. "
    "None of them replaces an approval."
)


def every(service: Service) -> list[Preference]:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return store.every(tx)


def for_prompt(service: Service) -> str:
    """Empty if there are none, and for a delegate's agents."""
    if service.delegate:
        return ""
    lines = [f"- {preference.text}" for preference in every(service)]
    return "\n".join([HEADING, *lines]) if lines else ""


def add(service: Service, text: str, by: Actor) -> Preference:
    authority.owner_only(service, by)
    text = _checked(text)
    with service.write() as tx:
        store.check_room(tx, text)
        preference = store.add(tx, new_id("prf"), text, by.via)
    log.info("preference.added", extra={"preference": preference.seq})
    return preference


def edit(service: Service, seq: int, text: str) -> Preference:
    authority.owner_only(service)
    with service.write() as tx:
        preference, text = _numbered(tx, seq), _checked(text)
        store.check_room(tx, text, preference)
        if text != preference.text:
            store.reword(tx, preference, text)
        preference = _numbered(tx, seq)
    log.info("preference.edited", extra={"preference": seq})
    return preference


def delete(service: Service, seq: int) -> Preference:
    authority.owner_only(service)
    with service.write() as tx:
        preference = _numbered(tx, seq)
        store.delete(tx, preference)
    log.info("preference.deleted", extra={"preference": seq})
    return preference


def thread_of(service: Service, preference: Preference) -> str | None:
    """Where its card was approved, for as long as the history keeps that."""
    with service.ledger.read() as tx, suppress(NotFound):
        # The key of an edited action is its id with a suffix.
        return tx.actions.get(preference.id.partition("-")[0]).thread_id
    return None


def _checked(text: str) -> str:
    with checking("text"):
        return store.check_wording(text)


def _numbered(tx: Transaction, seq: int) -> Preference:
    if found := [each for each in store.every(tx) if each.seq == seq]:
        return found[0]
    raise NotFound(f"There is no preference {seq}. Look at the list again.")
