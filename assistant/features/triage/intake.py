"""Watching the mailbox: for new mail, and for the owner's own answers."""

import logging
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from assistant.accounts.connecting import AccountError, Unreachable
from assistant.accounts.mail import News
from assistant.accounts.mail.headings import Heading
from assistant.accounts.mail.watching import Incoming
from assistant.actions.fields import printable_line
from assistant.features.triage import drafts, entries, sorting, store
from assistant.features.triage.entries import Stage, Verdict
from assistant.features.triage.sorting import Judgement
from assistant.features.triage.store import PATH, TRIAGE
from assistant.ledger import bulletins
from assistant.ledger.database import Ledger, Transaction
from assistant.service import Service

log = logging.getLogger(__name__)

ANSWERED = "You have answered it."
_MAX_LINK = 400  # PostgreSQL refuses to index a long value
_OWN = Judgement(Verdict.IGNORE, "You wrote it.", no_draft="your own mail")
_WITH_DRAFT = entries.at(Stage.TO_DRAFT, Stage.DRAFTING, Stage.DRAFTED, Stage.TO_WITHDRAW)

# Providers lock an account after many failed sign-ins. It is kept in memory, so that a restart
# with a new password tries at once.
_PAUSE_AFTER_REFUSAL = timedelta(minutes=5)
_refused_until: WeakKeyDictionary[Ledger, datetime] = WeakKeyDictionary()


def collect(service: Service) -> None:
    """Safe to call at any time, from any number of workers. It writes only if there is news."""
    with service.ledger.read() as tx:
        state = store.state(tx)
        if not (state.enabled or entries.count(tx, _WITH_DRAFT)):
            return
    drafts.finish_withdrawals(service)
    mailbox, now = service.accounts.mailbox, service.ledger.clock()
    if state.problem and now < _refused_until.get(service.ledger, now):
        return
    try:
        # In this order, so that no answer is seen before the mail that it answers.
        sent = mailbox.news("sent", state.sent_cursor)
        inbox = mailbox.news("inbox", state.inbox_cursor) if state.enabled else None
    except AccountError as error:
        _note_trouble(service, state, error)
        return
    cursors = (inbox.cursor if inbox else state.inbox_cursor, sent.cursor)
    news = sent.items or (inbox and inbox.items)
    if news or state.problem or cursors != (state.inbox_cursor, state.sent_cursor):
        with service.write() as tx:
            if store.state(tx) == state:  # otherwise another worker or the owner was quicker
                take_in(service, tx, inbox, sent)


def take_in(service: Service, tx: Transaction, inbox: News | None, sent: News) -> None:
    if inbox:
        items = _new(tx, inbox)
        entries.add(tx, [_row(item) for item in items])
        for item in items:
            _look_at(service, tx, item)
        store.update(tx, inbox_cursor=inbox.cursor)
    for item in _new(tx, sent):
        if item.heading:
            _note_answer(tx, item.heading)
    store.update(tx, sent_cursor=sent.cursor, problem="")


def _note_trouble(service: Service, state: store.State, error: AccountError) -> None:
    """An outage passes by itself. A refusal needs the owner, who counts on hearing of new mail."""
    if refused := not isinstance(error, Unreachable):
        _refused_until[service.ledger] = service.ledger.clock() + _PAUSE_AFTER_REFUSAL
    elif str(error) == state.problem:
        return
    log.warning("triage.mailbox_unavailable", extra={"cause": type(error).__name__})
    with service.write() as tx:
        store.update(tx, problem=str(error))
        if refused and state.enabled:
            key = f"triage-refused:{service.local(tx.now).date()}"
            bulletins.post(tx, key, "Triage cannot read your mail", str(error), PATH)


def _new(tx: Transaction, news: News) -> list[Incoming]:
    items = {item.id: item for item in news.items}
    new = store.unseen(tx, list(items))
    return [] if news.first else [item for item in items.values() if item.id in new]


def _row(item: Incoming) -> dict[str, str]:
    row = dict.fromkeys(("link", "subject", "sender", "address", "reply_to"), "")
    if heading := item.heading:
        row["link"] = heading.message_id[:_MAX_LINK]
        row["subject"] = printable_line(heading.subject, 200)
        if sender := heading.sender:
            name, address = printable_line(sender.name, 80), printable_line(sender.address, 320)
            row["sender"] = f"{name} <{address}>" if name else address
            row["address"] = address.lower()
        if heading.reply_to:
            row["reply_to"] = heading.reply_to[0].address.lower()
    return row | {"message_id": item.id, "stage": Stage.UNSORTED}


def _look_at(service: Service, tx: Transaction, item: Incoming) -> None:
    """Give the verdicts that need no reading."""
    if item.heading is None:
        sorting.record(tx, entries.get(tx, item.id), sorting.unreadable(item.unreadable))
    elif (sender := item.heading.sender) and service.accounts.owner.has_address(sender.address):
        sorting.record(tx, entries.get(tx, item.id), _OWN)
        _note_answer(tx, item.heading)


def _note_answer(tx: Transaction, answer: Heading) -> None:
    """A forward refers to the mail too, but goes to someone else."""
    recipients = {person.address.lower() for person in answer.recipients}
    links = [link[:_MAX_LINK] for link in answer.references]
    for entry in entries.oldest(tx, entries.table.c.link.in_(links)):
        if not recipients & {entry.address, entry.reply_to}:
            continue
        if entry.stage is Stage.UNSORTED:
            sorting.record(tx, entry, Judgement(Verdict.IGNORE, ANSWERED))
        else:
            drafts.withdraw(tx, entry, ANSWERED, TRIAGE)
