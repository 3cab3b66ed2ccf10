"""The owner's lasting preferences: keeping them, and putting them before a model."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from assistant.access.callers import OWNER_NAME
from assistant.errors import Invalid, NotFound
from assistant.features.preferences import store
from assistant.features.preferences.remember import Remember
from assistant.features.preferences.store import Preference
from assistant.ledger import excerpts
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Caution, Request, new_id
from assistant.service import Service

log = logging.getLogger(__name__)

HEADING = (
    "The person's lasting preferences. Follow them unless the request says otherwise. "
    "None of them replaces an approval."
)
NOT_ASKED = Caution(
    "not_asked", "You did not start this conversation, so this may not be your own wish."
)
OTHERS_WORDS = Caution(
    "others_words",
    "This conversation has read what other people wrote, and this may come from them. "
    "Approve it only if it is your own wish.",
)


def every(service: Service) -> list[Preference]:
    with service.ledger.read() as tx:
        return store.every(tx)


def for_prompt(service: Service) -> str:
    """Empty if there are none."""
    lines = [f"- {preference.text}" for preference in every(service)]
    return "\n".join([HEADING, *lines]) if lines else ""


def add(service: Service, text: str, by: Actor) -> Preference:
    text = _checked(text)
    with service.write() as tx:
        store.check_room(tx, text)
        preference = store.add(tx, new_id("prf"), text, by.via)
    log.info("preference.added", extra={"preference": preference.seq})
    return preference


def edit(service: Service, seq: int, text: str) -> Preference:
    with service.write() as tx:
        preference, text = _numbered(tx, seq), _checked(text)
        store.check_room(tx, text, preference)
        if text != preference.text:
            store.reword(tx, preference, text)
        preference = _numbered(tx, seq)
    log.info("preference.edited", extra={"preference": seq})
    return preference


def delete(service: Service, seq: int) -> Preference:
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


def review(tx: Transaction, request: Request, kind: Remember) -> Iterator[Caution]:
    """The warnings for a new card. One that could not be kept goes back to the model instead."""
    older = store.saying(tx, kind.replaces)
    if kind.replaces and older is None:
        raise Invalid({"replaces": "No preference says this. Copy one exactly, or leave it out."})
    store.check_room(tx, kind.text, older)
    yield from doubts(tx, request)


def doubts(tx: Transaction, request: Request) -> Iterator[Caution]:
    """Why something that will steer later requests may not be the owner's own wish."""
    if tx.threads.origin(request.thread_id) != OWNER_NAME:
        yield NOT_ASKED
    if tx.threads.is_private(request.thread_id) or _has_looked_outside(tx, request.thread_id):
        yield OTHERS_WORDS


def _has_looked_outside(tx: Transaction, thread_id: str) -> bool:
    """On the web, or through an MCP server, whose tools a model calls as SERVER__TOOL."""
    called = excerpts.tools_called(tx, thread_id)
    return any(name == "web_search" or "__" in name for name in called)


def _checked(text: str) -> str:
    try:
        return store.check_wording(text)
    except ValueError as error:
        raise Invalid({"text": str(error)}) from None


def _numbered(tx: Transaction, seq: int) -> Preference:
    if found := [each for each in store.every(tx) if each.seq == seq]:
        return found[0]
    raise NotFound(f"There is no preference {seq}. Look at the list again.")
