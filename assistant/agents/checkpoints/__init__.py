"""LangGraph's checkpoints, kept in the ledger's database and written in its transactions.

Each write therefore checks the thread's lease, so a worker that froze, lost its lease and woke
up cannot overwrite the checkpoint of the worker that took over.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import sqlalchemy as sa
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease

Saver = BaseCheckpointSaver[str]
Begin = Callable[[bool], AbstractContextManager[Transaction]]  # told whether it is for writing

# What LangGraph raises on a checkpoint that it cannot decode.
UNREADABLE = (ValueError, TypeError, KeyError)

_INDEX = sa.table("checkpoints", *map(sa.column, ("thread_id", "checkpoint_ns", "checkpoint_id")))


class _Backend(Protocol):
    """The module for one kind of database."""

    def saver(self, begin: Begin) -> Saver: ...

    def create_tables(self, connection: Any) -> None: ...


def set_up(ledger: Ledger) -> None:
    """Create LangGraph's tables. Its own `setup` fails when two processes race."""
    engine = ledger.backend.engine
    with ledger.explaining(), ledger.backend.exclusive(), engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        try:
            _backend(engine).create_tables(connection.connection.driver_connection)
        finally:
            connection.invalidate()  # so that the pool does not hand it out as it is now


def fenced(ledger: Ledger, lease: Lease) -> Saver:
    """A saver that opens its own transactions, and writes only while the lease is held."""
    return _backend(ledger.backend.engine).saver(
        lambda write: ledger.write(lease) if write else ledger.read()
    )


def replace_all(source: Transaction, target: Transaction) -> None:
    """Give the target the source's checkpoints. The two kinds of database lay them out apart."""
    theirs, ours = within(source), within(target)
    for thread_id in {row.thread_id for row in _index(target)}:
        ours.delete_thread(thread_id)
    for row in _index(source):
        try:
            saved = theirs.get_tuple(RunnableConfig(configurable=row._asdict()))
        except UNREADABLE:
            continue  # the graph replays from further back, which repeats no effect
        if saved:
            _put(ours, saved)


def _put(saver: Saver, saved: CheckpointTuple) -> None:
    first = RunnableConfig(configurable={**saved.config["configurable"], "checkpoint_id": None})
    versions = saved.checkpoint["channel_versions"]
    saver.put(saved.parent_config or first, saved.checkpoint, saved.metadata, versions)
    by_task = defaultdict(list)
    for task_id, channel, value in saved.pending_writes or ():
        by_task[task_id].append((channel, value))
    for task_id, writes in by_task.items():
        saver.put_writes(saved.config, writes, task_id)


def _index(tx: Transaction) -> list[sa.Row[Any]]:
    if not sa.inspect(tx.connection).has_table(_INDEX.name):
        return []  # no worker has run yet
    return list(tx.connection.execute(sa.select(_INDEX)))


def within(tx: Transaction) -> Saver:
    """A saver that works inside a transaction that is already open."""
    return _backend(tx.connection.engine).saver(lambda write: nullcontext(tx))


def _backend(engine: sa.Engine) -> _Backend:
    if engine.dialect.name == "postgresql":
        from assistant.agents.checkpoints import postgres  # needs the extra `postgres`

        return postgres
    from assistant.agents.checkpoints import sqlite

    return sqlite
