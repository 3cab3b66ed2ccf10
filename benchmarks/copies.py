"""Filling a ledger quickly, with copies of a request that really ran."""

import sqlalchemy as sa

from assistant.ledger import tables
from assistant.ledger.records import Request
from tests.support.rig import Rig

BATCH = 1_000
_TABLES = (tables.threads, tables.requests, tables.actions, tables.calls, tables.history)


def multiply(rig: Rig, only_request: Request, count: int) -> None:
    """Each copy has its own thread, actions and history, but no checkpoint."""
    ids = {only_request.id, only_request.thread_id, *(each.id for each in only_request.actions)}
    with rig.ledger.write() as tx:
        for table in _TABLES:
            columns = [column.label(column.key) for column in table.c if column.name != "seq"]
            rows = tx.connection.execute(sa.select(*columns)).mappings().all()
            keys = [[name for name, value in row.items() if str(value) in ids] for row in rows]
            for start in range(0, count if rows else 0, BATCH):
                copies = [
                    {**row, **{name: f"{row[name]}_{number}" for name in names}}
                    for number in range(start, min(count, start + BATCH))
                    for row, names in zip(rows, keys, strict=True)
                ]
                tx.connection.execute(table.insert(), copies)
