"""What the agents are doing at this moment. A row counts only while its writer holds the lease."""

from dataclasses import dataclass

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import Words, leases, metadata, requests

progress = sa.Table(
    "progress",
    metadata,
    sa.Column("request_id", Words, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("agents", sa.JSON, nullable=False),
    sa.Column("text", Words, nullable=False),
)

_ORPHANED = progress.c.holder.not_in(sa.select(leases.c.holder))
_CLEAR = progress.delete().where((progress.c.request_id == sa.bindparam("id")) | _ORPHANED)


@dataclass(frozen=True)
class Progress:
    agents: tuple[str, ...] = ()  # the specialists at work; without any, it is the supervisor
    text: str = ""  # what the supervisor has written so far


def put(tx: Transaction, request_id: str, lease: Lease, now: Progress) -> None:
    clear(tx, request_id)
    row = {"request_id": request_id, "holder": lease.holder, **vars(now)}
    tx.connection.execute(progress.insert(), row)


def clear(tx: Transaction, request_id: str) -> None:
    """Whatever a dead worker has left goes too."""
    tx.connection.execute(_CLEAR, {"id": request_id})


def by_request(tx: Transaction) -> dict[str, Progress]:
    query = (
        sa.select(progress)
        .join(leases, leases.c.holder == progress.c.holder)
        .join(requests, requests.c.id == progress.c.request_id)
        .where(leases.c.expires_at > tx.now, requests.c.status == RequestStatus.RUNNING)
    )
    rows = tx.connection.execute(query)
    return {row.request_id: Progress(tuple(row.agents), row.text) for row in rows}
