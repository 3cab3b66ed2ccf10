"""Keeping waiting cards from delegates once an event that they name has been made private."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, replace

from assistant.accounts import Accounts, private_mail
from assistant.accounts.calendar_mail import reading
from assistant.accounts.calendars.privacy import uids_in
from assistant.accounts.connecting import AccountError
from assistant.errors import NotFound
from assistant.ledger.records import OWNERS, Effect
from assistant.service import Service
from assistant.service.delegates import coverage, sources


def hide(service: Service) -> None:
    """An account that is away changes no card. The owner sees no change, so no revision rises."""
    accounts = service.accounts
    if not accounts.has_delegates():
        return
    with service.ledger.read() as tx:
        waiting = tx.actions.all_waiting()
    cards = [each for each in waiting if OWNERS not in each.effect.sources]
    if not cards:
        return
    mailed = list(_mailed_events(accounts))
    about = {each.id: _events_of(each.effect, mailed) for each in cards}
    private = _private_among(accounts, set().union(*about.values()))
    hidden = _private_ids(accounts, set().union(*(_named_clashes(it.effect) for it in cards)))
    for card in cards:
        is_about_one = bool(about[card.id] & private)
        if is_about_one or hidden & _named_clashes(card.effect):
            with service.write() as tx:
                latest = tx.actions.get(card.id)
                effect = _without(latest.effect, hidden)
                effect = sources.with_more(effect, [OWNERS] * is_about_one)
                tx.actions.update(latest, effect=asdict(effect))


def _mailed_events(accounts: Accounts) -> Iterator[tuple[str, str]]:
    """The id of each recent mail about an event, with that event's UID."""
    for account in accounts.each:
        with suppress(AccountError):
            found = reading.newest(account).by_uid if account.mailbox else {}
            yield from ((it.mail.id, uid) for uid, mails in found.items() for it in mails if uid)


def _events_of(effect: Effect, mailed: Collection[tuple[str, str]]) -> set[str]:
    """The UIDs of the events that the card holds, and of those that its mails are about."""
    texts = coverage.texts_of(effect)
    mails = coverage.mails_among(texts)
    held = uids_in(filter(coverage.CALENDAR_TEXT.match, texts))
    return held | {uid for mail_id, uid in mailed if mail_id in mails}


def _private_among(accounts: Accounts, uids: Collection[str]) -> set[str]:
    found: set[str] = set()
    for account in accounts.each if uids else ():
        with suppress(AccountError):
            found |= private_mail.private_events(accounts, account.name, sorted(uids))
    return found


def _named_clashes(effect: Effect) -> set[str]:
    return {each.event_id for each in effect.clashes if each.public_in}


def _private_ids(accounts: Accounts, event_ids: Collection[str]) -> set[str]:
    found = set()
    with accounts.calendar.one_look(fresh=False):
        for each in event_ids:
            with suppress(AccountError, NotFound):
                if accounts.calendar.find(each).event.private:
                    found.add(each)
    return found


def _without(effect: Effect, event_ids: Collection[str]) -> Effect:
    """The card with those clashes as busy time."""
    found = (replace(it, public_in="") if it.event_id in event_ids else it for it in effect.clashes)
    return replace(effect, clashes=tuple(found))
