"""Telling whether work grows with the ledger, without timing it."""

import sqlalchemy as sa

from assistant.ledger.tables import actions, history, requests


def database_steps(rig, work):
    """The instructions that SQLite runs for `work(rig)`."""
    steps = []
    rig.ledger.close()  # or it would go on with the connections that it has

    @sa.event.listens_for(rig.ledger.backend.engine, "checkout")
    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    work(rig)
    return len(steps)


def repeat_first_request(rig, times):
    with rig.ledger.write() as tx:
        for table in (requests, actions, history):
            row = tx.connection.execute(table.select().order_by(table.c.seq)).mappings().first()
            kept = {name: value for name, value in row.items() if name != "seq"}
            ids = kept.keys() & {"id", "request_id"}
            copies = [kept | {it: f"{kept[it]}-{times}-{n}" for it in ids} for n in range(times)]
            tx.connection.execute(table.insert(), copies)
