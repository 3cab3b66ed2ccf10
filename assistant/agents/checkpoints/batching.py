"""Holding checkpoints back until the turn next writes to the ledger, and saving them with that.

A turn writes before it calls a model and when it proposes. So whatever the ledger knows of is
saved with the checkpoint that led to it, and the steps in between cost no transaction.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from assistant.agents import checkpoints
from assistant.agents.checkpoints import Saver
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.leases import Lease


@dataclass(eq=False)
class _Change:
    namespace: str | None  # None for the whole thread
    checkpoint_id: str  # a later one sorts after an earlier one
    apply: Callable[[Saver], object]
    saved: bool = False


class Batching(BaseCheckpointSaver[str]):
    """For one run on one thread."""

    def __init__(self, ledger: Ledger, lease: Lease, *, at_once: bool) -> None:
        self._ledger, self._lease, self._at_once = ledger, lease, at_once
        self._stored = checkpoints.fenced(ledger, lease)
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
        saver = checkpoints.within(tx)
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
