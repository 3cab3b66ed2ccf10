"""Telling the owner of mail, in few bulletins however much of it there is."""

from datetime import timedelta

from assistant.features.triage import PATH, entries
from assistant.features.triage.entries import Entry, Stage
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import new_id

MOST, WITHIN = 5, timedelta(minutes=10)
GATHER = timedelta(minutes=2)
NAMED = 10


def is_due(tx: Transaction, *, more_to_come: bool) -> bool:
    """While other mail is being sorted, the news waits a little for it."""
    first = entries.oldest(tx, entries.at(Stage.TO_TELL), limit=1)
    if not first or (more_to_come and (first[0].sorted_at or tx.now) > tx.now - GATHER):
        return False
    return entries.count(tx, entries.table.c.bulletin_at > tx.now - WITHIN) < MOST


def tell(tx: Transaction) -> None:
    if not (news := entries.oldest(tx, entries.at(Stage.TO_TELL))):
        return
    title = "A new mail needs a look" if len(news) == 1 else f"{len(news):,} new mails need a look"
    lines = [_line(entry) for entry in news[:NAMED]]
    if len(news) > NAMED:
        lines.append(f"And {len(news) - NAMED:,} more.")
    bulletins.post(tx, new_id("triage"), title, "\n".join(lines), PATH)
    entries.update(tx, news[0], bulletin_at=tx.now)
    told = entries.table.update().where(entries.at(Stage.TO_TELL))
    tx.connection.execute(told.values(stage=Stage.DONE))


def _line(entry: Entry) -> str:
    mail = f"“{entry.subject or '(no subject)'}” from {entry.sender}:" if entry.sender else ""
    return " ".join(filter(None, [mail, entry.reason, entry.note]))
