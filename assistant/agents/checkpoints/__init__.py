"""LangGraph's checkpoints, kept in the ledger's database and written in its transactions.

Each write therefore checks the thread's lease, so a worker that froze, lost its lease and woke
up cannot overwrite the checkpoint of the worker that took over.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, cast

import sqlalchemy as sa
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease

Saver = BaseCheckpointSaver[str]
Begin = Callable[[bool], AbstractContextManager[Transaction]]  # told whether it is for writing

# What LangGraph raises on a checkpoint that it cannot decode.
UNREADABLE = (ValueError, TypeError, KeyError)

_INDEX = sa.table("checkpoints", *map(sa.column, ("thread_id", "checkpoint_ns", "checkpoint_id")))


def set_up(ledger: Ledger) -> None:
    """Create LangGraph's tables. Its own `setup` fails when two processes race."""
    engine = ledger.backend.engine
    with ledger.explaining(), ledger.backend.exclusive(), engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        try:
            _backend(engine).LedgerSaver.create_tables(connection.connection.driver_connection)
        finally:
            connection.invalidate()  # so that the pool does not hand it out as it is now


def fenced(ledger: Ledger, lease: Lease) -> Saver:
    """A saver that opens its own transactions, and writes only while the lease is held."""
    return _saver(
        ledger.backend.engine, lambda write: ledger.write(lease) if write else ledger.read()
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
    return _saver(tx.connection.engine, lambda write: nullcontext(tx))


def _backend(engine: sa.Engine) -> ModuleType:
    """It is imported late, because PostgreSQL's needs the extra `postgres`."""
    name = "postgres" if engine.dialect.name == "postgresql" else "sqlite"
    return import_module(f"{__package__}.{name}")


def _saver(engine: sa.Engine, begin: Begin) -> Saver:
    return cast(Saver, _backend(engine).LedgerSaver(begin))


@dataclass(eq=False)
class _Change:
    namespace: str | None  # None for the whole thread
    checkpoint_id: str  # a later one sorts after an earlier one
    apply: Callable[[Saver], object]
    saved: bool = False


class Batching(BaseCheckpointSaver[str]):
    """Holds one run's checkpoints back, and saves them when the turn next writes to the ledger.

    A turn writes before it calls a model and when it proposes. So whatever the ledger knows of is
    saved with the checkpoint that led to it, and the nodes in between cost no transaction.
    """

    def __init__(self, ledger: Ledger, lease: Lease, *, at_once: bool) -> None:
        self._ledger, self._lease, self._at_once = ledger, lease, at_once
        self._stored = fenced(ledger, lease)
        super().__init__(serde=self._stored.serde)
        self._lock = threading.Lock()
        self._changes: list[_Change] = []
        self._used: set[str] = set()  # the namespaces that this run has written to
        self._emptied = False  # once the thread is deleted, only those namespaces hold anything

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if _namespace(config) in self._used:
            self.save()
        elif self._emptied:
            return None
        return self._stored.get_tuple(config)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        namespace, thread_id = _namespace(config), config["configurable"]["thread_id"]
        # Every channel is written, not only the new ones: the last checkpoint may never be saved.
        versions = checkpoint["channel_versions"]
        newest = checkpoint["id"]
        self._add(namespace, newest, lambda it: it.put(config, checkpoint, metadata, versions))
        with self._lock:
            self._changes = [
                it
                for it in self._changes
                if it.namespace != namespace or it.checkpoint_id >= newest
            ]
        if self._at_once:
            self.save()
        place = {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": newest}
        return RunnableConfig(configurable=place)

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        place, kept = (_namespace(config), config["configurable"]["checkpoint_id"]), list(writes)
        self._add(*place, lambda it: it.put_writes(config, kept, task_id, task_path))

    def delete_thread(self, thread_id: str) -> None:
        with self._lock:
            self._changes = [_Change(None, "", lambda saver: saver.delete_thread(thread_id))]
            self._used, self._emptied = set(), True

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._stored.get_next_version(current, channel)

    def save(self) -> None:
        if self._unsaved():
            with self._ledger.write(self._lease) as tx:
                self.save_in(tx)

    def save_in(self, tx: Transaction) -> None:
        if not (changes := self._unsaved()):
            return
        saver = within(tx)
        for change in changes:
            change.apply(saver)

        def note_saved() -> None:
            for change in changes:
                change.saved = True

        tx.work.on_commit.append(note_saved)

    def _add(self, namespace: str, checkpoint_id: str, apply: Callable[[Saver], object]) -> None:
        with self._lock:
            self._changes.append(_Change(namespace, checkpoint_id, apply))
            self._used.add(namespace)

    def _unsaved(self) -> list[_Change]:
        with self._lock:
            self._changes = [change for change in self._changes if not change.saved]
            return list(self._changes)


def _namespace(config: RunnableConfig) -> str:
    return str(config["configurable"].get("checkpoint_ns", ""))
