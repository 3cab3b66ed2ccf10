"""The rolling summary of each long thread."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.tables import Words, metadata

summaries = sa.Table(
    "summaries",
    metadata,
    sa.Column("thread_id", sa.Text, primary_key=True),
    sa.Column("text", Words, nullable=False),
    sa.Column("through", sa.BigInteger, nullable=False),
    sa.Column("tried_for", sa.BigInteger, nullable=False),
)


@dataclass(frozen=True)
class Summary:
    thread_id: str
    text: str = ""
    through: int = 0  # the seq of the last request that it covers
    tried_for: int = 0  # the seq of the last request that paid for a try at extending it


def of_thread(tx: Transaction, thread_id: str) -> Summary:
    query = sa.select(summaries).where(summaries.c.thread_id == thread_id)
    row = tx.connection.execute(query).first()
    return Summary(**row._asdict()) if row else Summary(thread_id)


def forget(tx: Transaction, thread_ids: Collection[str]) -> None:
    tx.connection.execute(summaries.delete().where(summaries.c.thread_id.in_(thread_ids)))


def save(tx: Transaction, summary: Summary) -> None:
    forget(tx, [summary.thread_id])
    tx.connection.execute(summaries.insert().values(asdict(summary)))
