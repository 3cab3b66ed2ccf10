"""Copying the ledger's rows between databases of the same schema and of either kind."""

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.tables import metadata
from assistant.ledger.uploads import pieces

BATCH = 200
BATCH_OF_PIECES = 8  # of files, which have a megabyte each

# No backup holds these: sign-ins, answers to forms, and what only this installation can use.
NEVER_SAVED = {
    *("leases", "progress", "passes", "salt", "submissions", "unswept_restores"),
    *("chat_pairing", "chat_updates", "chat_mirrors", "chat_notes"),
}
# A backup holds these, but never takes their place: a restore must not undo a revocation,
# leave mail snoozed for good, or open an offer that has been booked.
NEVER_REPLACED = {"rules", "tokens", "delegates", "snoozes", "offers"}
# LangGraph has a layout of its own for each kind of database.
_NOT_COPIED = {*NEVER_SAVED, "alembic_version", "checkpoints", "writes"}


def save_rows(ledger: Transaction, backup: Transaction) -> None:
    _copy(ledger, backup, _NOT_COPIED)


def restore_rows(backup: Transaction, ledger: Transaction) -> None:
    _copy(backup, ledger, _NOT_COPIED | NEVER_REPLACED)


def erase_unsaved(backup: Transaction) -> None:
    """From a copy of the whole SQLite file. What the transaction deletes is overwritten."""
    backup.connection.exec_driver_sql("PRAGMA secure_delete=ON")
    for name in NEVER_SAVED & _names(backup):
        backup.connection.execute(sa.table(name).delete())


def _copy(source: Transaction, target: Transaction, left_out: set[str]) -> None:
    """The tables are read from the databases, because a backup can be of an older schema."""
    names = (_names(source) & _names(target)) - left_out
    theirs, ours = sa.MetaData(), sa.MetaData()
    theirs.reflect(source.connection, only=sorted(names))
    ours.reflect(target.connection, only=sorted(names))
    for table in reversed(ours.sorted_tables):
        target.connection.execute(table.delete())
    for table in ours.sorted_tables:
        original = theirs.tables[table.name]
        query = sa.select(original).order_by(*original.primary_key)
        size = BATCH_OF_PIECES if table.name == pieces.name else BATCH
        rows = source.connection.execute(query, execution_options={"yield_per": size})
        for batch in rows.mappings().partitions():
            target.connection.execute(table.insert(), [dict(row) for row in batch])
        if "seq" in table.c and target.connection.dialect.name == "postgresql":
            _advance_sequence(target, table)


def is_whole(tx: Transaction) -> bool:
    """Whether it has every table of the present schema."""
    return set(metadata.tables) - _NOT_COPIED <= _names(tx)


def _names(tx: Transaction) -> set[str]:
    return set(sa.inspect(tx.connection).get_table_names())


def _advance_sequence(tx: Transaction, table: sa.Table) -> None:
    """Never backwards, as in SQLite: a reader of the history goes on from the last number seen."""
    sequence = sa.func.pg_get_serial_sequence(table.name, "seq")
    highest = sa.select(sa.func.max(table.c.seq)).scalar_subquery()
    value = sa.func.greatest(highest, sa.func.nextval(sequence))
    tx.connection.execute(sa.select(sa.func.setval(sequence, value)))
