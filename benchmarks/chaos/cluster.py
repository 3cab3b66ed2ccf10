"""The processes under test, and the harm that can be done to them. Each harm heals by itself."""

import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

from benchmarks.chaos.evidence import Hit
from tests.support.installation import Installation
from tests.support.variables import READ_BY_US
from tests.support.waiting import wait_for

WEB = -1  # the workers are numbered from 0

_CHECKOUT = Path(__file__).parents[2]


class Cluster:
    def __init__(
        self, folder: Path, smtp_urls: Sequence[str], without: str | None, **settings: str
    ) -> None:
        self.installation = made = Installation(folder)
        # An empty value counts as unset, so the run cannot reach the developer's own accounts.
        unset = {name: "" for name in os.environ if name.upper().startswith(READ_BY_US)}
        made.env = unset | made.env | {"PYTHONPATH": str(_CHECKOUT)}
        made.configure(undo_seconds=1, timezone="UTC", **settings)
        if without:
            made.command = [sys.executable, "-m", "benchmarks.chaos.without", without]
        self.workers = range(len(smtp_urls))
        self.hits: list[Hit] = []
        self.kills: list[float] = []
        self._smtp_urls = smtp_urls
        self._processes: dict[int, Any] = {}
        self._launching = threading.Lock()

    def start(self) -> None:
        for member in (WEB, *self.workers):
            self._launch(member)
        for member in self._processes:
            self._await(member)

    def kill(self, member: int) -> None:
        began = time.time()
        self._processes[member].kill()
        self._processes[member].wait()
        if member != WEB:
            self.kills.append(began)
            self.hits.append(Hit(member, began, time.time()))

    def restart(self, member: int) -> None:
        self._launch(member)
        self._await(member)

    def freeze(self, worker: int) -> float:
        began = time.time()
        self._processes[worker].send_signal(signal.SIGSTOP)
        return began

    def wake(self, worker: int, frozen_at: float, seconds: float) -> None:
        halted_all = self._sqlite_stays_locked(seconds)
        time.sleep(max(0, frozen_at + seconds - time.time()))
        self._processes[worker].send_signal(signal.SIGCONT)
        self.hits.append(Hit(None if halted_all else worker, frozen_at, time.time()))

    def exits(self) -> list[str]:
        processes = self.installation.processes
        return [str(each.args) for each in processes if each.poll() not in (None, -signal.SIGKILL)]

    def close(self) -> None:
        with redirect_stdout(None):  # it would print every log
            self.installation.close()

    def _launch(self, member: int) -> None:
        # Web puts the sender and the way of delivery on a card, so it needs a mail server too.
        smtp = {"COUNTERSIGN_SMTP_URL": self._smtp_urls[member]}
        with self._launching:
            command = "web" if member == WEB else "worker"
            self._processes[member] = self.installation.launch(command, **smtp)

    def _await(self, member: int) -> None:
        process = self._processes[member]
        wait_for(lambda: process.started() or process.poll() is not None, "the start", 180)

    def _sqlite_stays_locked(self, seconds: float) -> bool:
        path = self.installation.home / "countersign.db"
        if not path.exists():
            return False
        with closing(sqlite3.connect(path, seconds)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False
