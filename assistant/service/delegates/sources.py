"""Where the words that a model writes on a card may have come from.

A model can retell anything that it has read, in words that no search would find. So a thread notes
what its lookups have shown, a card takes that over, and a grant covers the card only if it covers
every source. A source is `OWNERS`, or an area and an account, as in "mail work".
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistant.access.delegates import Grant
from assistant.accounts import Accounts, calendar_accounts, calendar_mail, private_mail
from assistant.accounts.calendars import Event, Listing
from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Summary
from assistant.actions.fields import Control, control_of
from assistant.actions.kind import Kind
from assistant.ledger.database import Transaction
from assistant.ledger.records import OWNERS, Effect
from assistant.service import Service

_ADDRESS = "address"  # in place of an area, for what any grant of that account shows
_FREE_TEXT = (Control.LINE, Control.TEXT, Control.PEOPLE)
# A form shows these as text, but they are refused unless they parse or name something that exists.
_PARSED = ("timezone", "repeat", "reminders", "duration_minutes", "calendar")
_FILLERS = {"a", "an", "the", "and", "with", "for", "to", "of", "on", "in", "at"}
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+")  # each CJK character counts as one
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
_SHORTEST_QUOTE = 4  # words


def is_within(grant: Grant, source: str) -> bool:
    area, _, account = source.partition(" ")
    return area in (*grant.areas, _ADDRESS) and grant.account in (None, account)


def as_read_on(service: Service, found: Iterable[str]) -> set[str]:
    """A delegate's agents see only the grant, so for them anything else stands for all of that."""
    if not service.delegate:
        return set(found)
    grant, named = service.delegate.grant, set(found)
    if all(is_within(grant, each) for each in named):
        return named
    return {f"{area} {it.name}" for area in grant.areas for it in service.accounts.each}


def of_events(accounts: Accounts, events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        if not event.calendar and event.private:  # busy time on narrowed accounts
            continue
        private = any(each.private for each in event.with_copies)
        yield OWNERS if private else f"calendar {calendar_accounts.acting_in(accounts, event).name}"


def of_unreadable(listing: Listing) -> list[str]:
    """A lookup names the entries that cannot be read, and nobody knows if those are private."""
    return [OWNERS] if listing.unreadable else []


def of_mails(service: Service, mails: Sequence[Summary]) -> set[str]:
    found = {f"mail {each.account}" for each in mails}
    if not any(each.has_calendar for each in mails):
        return found
    try:
        if not service.delegate and private_mail.may_be_among(service.accounts, mails):
            return {OWNERS}
        if service.delegate and "calendar" not in service.delegate.grant.areas:
            return found
        return found | set(_events_behind(service.accounts, mails))
    except AccountError:
        return {OWNERS}


def _events_behind(accounts: Accounts, mails: Sequence[Summary]) -> Iterator[str]:
    """A lookup describes a guest's answer or a cancellation by the event in the calendar."""
    for items in calendar_mail.of_mails(accounts, mails).values():
        for item in items:
            if item.stored and item.message.method != "REQUEST" and (told := item.verdict.details):
                beyond = {*_words(told.title, told.location)} - {*_words(item.message.text)}
                yield from [f"calendar {item.mail.account}"] * bool(beyond)


def of_card(
    service: Service,
    tx: Transaction,
    kind: Kind,
    args: Mapping[str, Any],
    thread_id: str,
    asked: Iterable[str],
) -> tuple[str, ...]:
    """For a call with `args` as the model gave them. `asked` has the thread's own messages."""
    texts = list(_free_texts(kind, args))
    if not service.delegate and _quotes_owner(service, tx, texts):
        return (OWNERS,)
    # A card with only ids, times and the words of its request tells of nothing that was read.
    if {*_words(*texts)} <= {*_words(*asked), *_FILLERS}:
        return ()
    # Every agent is told the addresses of all its accounts.
    written = " ".join(texts).lower()
    named = (
        f"{_ADDRESS} {account.name}"
        for account in service.accounts.each
        if any(address.lower() in written for address in account.owner.addresses)
    )
    return tuple(sorted({*tx.threads.sources(thread_id), *named}))


def inherited(tx: Transaction, effect: Effect, action_id: str) -> Effect:
    """For a card that code makes of the words of an earlier one, which may be forgotten by now."""
    earlier = tx.actions.find(action_id)
    return with_more(effect, earlier.effect.sources if earlier else [OWNERS])


def with_more(effect: Effect, more: Collection[str]) -> Effect:
    return replace(effect, sources=tuple(sorted({*effect.sources, *more})))


def _free_texts(kind: Kind, args: Mapping[str, Any]) -> Iterator[str]:
    for name, field in type(kind).model_fields.items():
        is_parsed = name in _PARSED or (name == "folder" and not args.get("new_folder"))
        is_free = name == "search" or (control_of(field) in _FREE_TEXT and not is_parsed)
        if is_free and (value := args.get(name)):
            yield from _strings(value)


def _strings(value: object) -> list[str]:
    """Of a text, a list of people or a search's filters."""
    if isinstance(value, Mapping):
        value = [*value.values()]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _strings(each)]
    return [str(value)] if value and not isinstance(value, bool) else []


def _quotes_owner(service: Service, tx: Transaction, texts: Iterable[str]) -> bool:
    """Standing instructions shape every card, so they count only where a sentence is repeated."""
    written = f" {' '.join(_words(*texts))} "
    standing = (text for feature in service.features for text in feature.owners_words(service, tx))
    sentences = (_words(each) for text in standing for each in _SENTENCE_END.split(text))
    return any(len(it) >= _SHORTEST_QUOTE and f" {' '.join(it)} " in written for it in sentences)


def _words(*texts: str) -> list[str]:
    return _WORD.findall(" ".join(texts).casefold())
