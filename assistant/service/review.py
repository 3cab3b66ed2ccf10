"""Working out the effect that a card shows, with its warnings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from assistant.actions import load
from assistant.actions.kind import Kind, Outward
from assistant.dates import describe_time
from assistant.ledger.database import Transaction
from assistant.ledger.records import MAYBE_DONE, Action, Caution, Effect, Request
from assistant.service import Service

# These come from the ledger, so a fresh look at the accounts says nothing about them.
_FROM_LEDGER = ("new_recipient", "similar", MAYBE_DONE)
_WORD = re.compile(r"[\w.+'%=@-]+", re.ASCII)


def look(service: Service, kind: Kind) -> Effect:
    """The effect as the accounts stand now. It may be slow: call it outside a transaction."""
    accounts = service.accounts
    return Effect(kind.model_dump(mode="json"), kind.terms(accounts), tuple(kind.review(accounts)))


def surprises(seen: Effect, current: Effect) -> bool:
    """Whether `current` holds something that a person who saw `seen` did not agree to."""
    return current.terms != seen.terms or not set(current.warnings) <= set(seen.warnings)


def carry_over(seen: Effect, current: Effect, kind: Kind) -> Effect:
    """`current`, with the ledger's warnings from `seen` that still apply."""
    strangers = {_stranger(address) for address in kind.people()}
    kept = [
        warning
        for warning in seen.warnings
        if warning.code in _FROM_LEDGER
        and (warning.code != "new_recipient" or warning in strangers)
    ]
    return replace(current, warnings=(*current.warnings, *kept))


def with_doubt(effect: Effect, message: str) -> Effect:
    """The effect, with a warning that it may have happened already."""
    others = [warning for warning in effect.warnings if warning.code != MAYBE_DONE]
    return replace(effect, warnings=(Caution(MAYBE_DONE, message), *others))


def restored(service: Service, backed_up_at: datetime) -> str:
    return (
        f"This comes from a backup of {describe_time(service.local(backed_up_at))}, and may have "
        "been carried out since. Check first, or it may happen twice."
    )


def from_ledger(
    service: Service, tx: Transaction, request: Request, kind: Kind
) -> Iterator[Caution]:
    """Warnings about a new proposal, from what has been said and done before."""
    if request.backed_up_at and isinstance(kind, Outward):
        yield Caution(MAYBE_DONE, restored(service, request.backed_up_at))

    unknown = tx.addresses.unknown(kind.people()) - _typed(tx, request.thread_id)
    for address in kind.people():
        if address.lower() in unknown and not service.accounts.owner.has_address(address):
            yield _stranger(address)

    people = {address.lower() for address in kind.people()}
    for earlier in tx.actions.of_requests(request.id):
        if people and earlier.tool == kind.tool and people in _audiences(service, earlier):
            headline = load(earlier, service.now()).headline()
            yield Caution(
                "similar",
                f"This request already proposed one for the same people ({headline}). "
                f"It was {earlier.status} when this one was made.",
            )


def _stranger(address: str) -> Caution:
    return Caution(
        "new_recipient",
        f"{address} has never been seen before: you did not type it in this conversation, and "
        "nothing you approved has gone to it. Check it.",
    )


def _typed(tx: Transaction, thread_id: str) -> set[str]:
    """The words of the person's own messages, answers and reasons. Addresses are among them."""
    requests = tx.requests.of_thread(thread_id)
    actions = tx.actions.of_requests(*(request.id for request in requests))
    texts = [request.text for request in requests] + [action.message or "" for action in actions]
    return {word.strip(".'-").lower() for text in texts for word in _WORD.findall(text)}


def _audiences(service: Service, action: Action) -> list[set[str]]:
    """The people of an action, as it stands and as it was proposed."""
    current = load(action, service.now())
    proposed = current.resolve(action.proposed_args, service.now())
    return [{address.lower() for address in kind.people()} for kind in (current, proposed)]
