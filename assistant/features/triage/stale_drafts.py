"""Drafts that events have overtaken: each is withdrawn, or goes back to the owner with a warning.

Triage withdraws only what costs the owner nothing. Whatever holds their words stays a card.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum

from assistant.accounts.connecting import AccountError, Unreadable
from assistant.accounts.mail import Summary
from assistant.actions import load
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Invalid, NotFound
from assistant.features.triage import drafts, entries, mailboxes, sorting
from assistant.features.triage.entries import Entry, Overtaken, Stage
from assistant.features.triage.store import TRIAGE
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Caution, Effect
from assistant.service import Service
from assistant.service.decisions import review

_LATEST_OF_SENDER = 10

# A reply has these two by itself, where the mailbox shows them.
_NEWER, _DISCARDED = "newer_message", "discarded"
_WROTE_AGAIN = "wrote_again"
_ERASED = Caution(
    "erased",
    "The mail that this answers is no longer in the mailbox, so this cannot be sent as a reply. "
    "Copy your words into a new mail, or reject it.",
)
_WARNINGS = {
    Overtaken.NEWER_MAIL: Caution(_NEWER, "This conversation has a newer message. Read it first."),
    Overtaken.ANSWERED: Caution(
        "answered", "You have answered this mail in the meantime. This would be a second answer."
    ),
}
STALE_CODES = {_DISCARDED, _WROTE_AGAIN, _ERASED.code, *(each.code for each in _WARNINGS.values())}
_SENT_BACK = "Something changed after this was approved, so it was not sent. Look at it again."


class _Fate(Enum):
    KEPT = ""
    TRASHED = "The mail was moved to the trash."
    JUNKED = "The mail was marked as junk."
    ERASED = "The mail is no longer in the mailbox."


def note_answer(service: Service, tx: Transaction, entry: Entry) -> None:
    if drafts.holds_owners_words(tx, entry) and not drafts.has_left(tx, entry):
        entries.update(tx, entry, overtaken=Overtaken.ANSWERED)
    else:
        drafts.withdraw(service, tx, entry, sorting.ANSWERED.reason, TRIAGE)


def note_arrivals(tx: Transaction, links: Mapping[str, Sequence[str]]) -> None:
    """`links` has the Message-IDs that each new mail refers to, by its id."""
    if not links:
        return
    by_link: dict[str, Entry] = {}
    by_person: dict[str, list[Entry]] = defaultdict(list)
    changed: dict[int, Entry] = {}
    for mail in entries.oldest(tx, entries.WITH_OPEN_DRAFT | entries.at(Stage.UNSORTED)):
        if mail.message_id in links:
            answered = [by_link[link] for link in links[mail.message_id] if link in by_link]
            # Bounded, or a burst from one sender would take quadratic time.
            for each in (*answered, *by_person[mail.correspondent][-_LATEST_OF_SENDER:]):
                if each.is_copy_of(mail):
                    continue
                related = each in answered or each.topic.casefold() == mail.topic.casefold()
                changed[each.seq] = _overtaken_by(
                    mail, changed.get(each.seq, each), related=related
                )
        by_link[mail.link] = mail
        if mail.correspondent:
            by_person[mail.correspondent].append(mail)
    for entry in changed.values():
        entries.update(tx, entry, overtaken=entry.overtaken, newer_id=entry.newer_id)


def _overtaken_by(new: Entry, entry: Entry, *, related: bool) -> Entry:
    news = Overtaken.NEWER_MAIL if related else Overtaken.OTHER_MAIL
    # One draft answers both only within an account, or it would take words to the other.
    goes_on = related and (entry.correspondent, entry.account) == (new.correspondent, new.account)
    return replace(
        entry,
        overtaken=max(news, entry.overtaken or news, key=list(Overtaken).index),
        newer_id=new.message_id if goes_on else entry.newer_id,
    )


def mark_overtaken(service: Service, account: str) -> None:
    """This follows the noting, since it needs the mailbox, and a card that may come only later."""
    with service.ledger.read() as tx:
        noted = entries.table.c.overtaken.is_not(None) & entries.table.c.request_id.is_not(None)
        found = entries.oldest(tx, noted, entries.WITH_OPEN_DRAFT, entries.of_account(account))
        cards = [(entry, _card(tx, entry), _warning(tx, entry)) for entry in found]
    for entry, card, warning in cards:
        if not card:
            continue
        # People write about many things. That alone does not take back an approval.
        stands = entry.overtaken is Overtaken.OTHER_MAIL and card.status is not ActionStatus.PENDING
        effect = card.effect if stands else _afresh(service, card, warning)
        with service.write() as tx:
            if entries.get(tx, entry.message_id) == entry and _show(tx, card, effect):
                entries.update(tx, entry, overtaken=None)


def _warning(tx: Transaction, entry: Entry) -> Caution:
    if entry.overtaken in _WARNINGS:
        return _WARNINGS[entry.overtaken]
    same = (entries.table.c.address == entry.address) & (entries.table.c.reply_to == entry.reply_to)
    later = entries.newest(tx, same, entries.table.c.seq > entry.seq, limit=1)
    subject = f"the subject “{later[0].subject}”" if later else "another subject"
    return Caution(_WROTE_AGAIN, f"The sender has written again, under {subject}. Read that first.")


def progress(tx: Transaction) -> list[object]:
    """It differs whenever an open draft or its card has moved on, and so may need another look."""
    found = entries.oldest(tx, entries.WITH_OPEN_DRAFT)
    requests = [entry.request_id for entry in found if entry.request_id]
    cards = tx.actions.of_requests(*requests) if requests else []
    return [*found, *((card.id, card.revision, card.status) for card in cards)]


def look_for_discarded(service: Service, account: str) -> None:
    with service.ledger.read() as tx:
        own = entries.of_account(account) & mailboxes.READABLE
        found = entries.oldest(tx, entries.WITH_OPEN_DRAFT, own)
    if not found:
        return
    mailbox, ids = service.accounts.mailbox, [entry.message_id for entry in found]
    with suppress(AccountError):  # the watch on the inbox tells of that
        places = mailbox.locate(ids, quick=True)
        # Folders are read in turn, so one look can miss a mail that is being moved.
        if missed := [each for each in ids if each not in places]:
            places |= mailbox.locate(missed)
        for entry in found:
            fate = _fate(places.get(entry.message_id, []))
            if entry.request_id or fate is not _Fate.KEPT:  # in a burst, most have no card yet
                _follow_mail(service, entry, fate)


def _fate(copies: Sequence[Summary]) -> _Fate:
    if not (roles := {each.folder.role for each in copies}):
        return _Fate.ERASED
    if roles - {"trash", "junk"}:
        return _Fate.KEPT
    return _Fate.TRASHED if "trash" in roles else _Fate.JUNKED


def _follow_mail(service: Service, entry: Entry, fate: _Fate) -> None:
    with service.ledger.read() as tx:
        card, untouched = _card(tx, entry), drafts.is_untouched(tx, entry)
    shown = {each.code for each in card.effect.warnings} if card else set()
    due = {_Fate.KEPT: set(), _Fate.ERASED: {_ERASED.code}}.get(fate, {_DISCARDED})
    if shown & {_ERASED.code, _DISCARDED} == due:
        return
    if untouched and fate is not _Fate.KEPT:
        with service.write() as tx:
            for current in entries.oldest(tx, entries.table.c.seq == entry.seq):
                if drafts.is_untouched(tx, current):
                    drafts.withdraw(service, tx, current, fate.value, TRIAGE)
    elif card and (due or card.status is ActionStatus.PENDING):
        effect = _afresh(service, card, _ERASED if fate is _Fate.ERASED else None)
        with service.write() as tx:
            _show(tx, card, effect)


def _card(tx: Transaction, entry: Entry) -> Action | None:
    """The reply, while it can still be stopped."""
    unsent = (each for each in drafts.proposals(tx, entry) if each.status in entries.UNSENT)
    return next((it for it in unsent if it.tool == ReplyToEmail.tool and not it.begun), None)


def _afresh(service: Service, card: Action, warning: Caution | None) -> Effect:
    """As the mailbox stands now, or the next approval would come back for the same news."""
    seen = card.effect
    try:
        kind, current = review.look(service, load(card, service.now()))
    except (NotFound, Invalid, Unreadable):
        effect = replace(seen, warnings=tuple(w for w in seen.warnings if w.code != _DISCARDED))
        noted = []
    else:
        effect = review.carry_over(seen, replace(current, args=seen.args), kind)
        noted = [it for it in seen.warnings if it in _WARNINGS.values() or it.code == _WROTE_AGAIN]
    for each in filter(None, [*noted, warning]):
        if each.code not in {shown.code for shown in effect.warnings}:
            effect = replace(effect, warnings=(*effect.warnings, each))
    return effect


def _show(tx: Transaction, card: Action, effect: Effect) -> bool:
    """False if the card has changed since it was read. The next look then starts over."""
    current = tx.actions.get(card.id)
    if current.revision != card.revision or current.status not in entries.UNSENT or current.begun:
        return False
    if effect != card.effect:
        message = current.message if current.status is ActionStatus.PENDING else _SENT_BACK
        stopped = tx.actions.stop(current)
        tx.actions.move(stopped, ActionStatus.PENDING, ASSISTANT, effect=effect, message=message)
    return True
