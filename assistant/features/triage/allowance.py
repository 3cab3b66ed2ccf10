"""What the hourly cap on model calls leaves room for."""

from dataclasses import dataclass

import sqlalchemy as sa

from assistant.features.triage import entries, store
from assistant.features.triage.entries import Entry, Stage
from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import model_calls

# To read the mail, to propose the reply, to close, and one to spare.
DRAFT_CALLS = 4


@dataclass(frozen=True)
class Allowance:
    used: int
    for_verdict: bool
    for_draft: bool
    for_bulk: bool  # half of the cap is kept for the mail that people write


def now(tx: Transaction) -> Allowance:
    """Calls are kept for the draft under way and for the next, or verdicts would use them all."""
    used = store.calls_this_hour(tx)
    drafting = entries.oldest(tx, entries.at(Stage.DRAFTING))
    kept = sum(max(DRAFT_CALLS - entry.calls_counted, 1) for entry in drafting)
    cap = store.state(tx).hourly_cap
    left = cap - used - kept
    next_draft = DRAFT_CALLS if entries.oldest(tx, entries.at(Stage.TO_DRAFT), limit=1) else 0
    return Allowance(
        used,
        for_verdict=left > next_draft,
        for_draft=left >= DRAFT_CALLS,
        for_bulk=left > max(next_draft, cap // 2),
    )


def calls_made() -> sa.ScalarSelect[int]:
    """By the request of an entry, for a query on the entries."""
    own = model_calls.c.request_id == entries.table.c.request_id
    return sa.select(sa.func.count()).where(own).correlate(entries.table).scalar_subquery()


def charge(tx: Transaction, entry: Entry) -> int:
    """Count the calls that the entry's request has made since the last time. Returns them all."""
    query = sa.select(calls_made()).where(entries.table.c.seq == entry.seq)
    made: int = tx.connection.execute(query).scalar_one()
    if made > entry.calls_counted:
        store.count_calls(tx, made - entry.calls_counted)
    entries.update(tx, entry, calls_counted=made)
    return made
