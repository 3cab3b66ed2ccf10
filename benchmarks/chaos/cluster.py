"""The processes under test, and the harm that can be done to them. Each harm heals by itself."""

import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from assistant.ledger.tables import actions
from benchmarks.chaos.evidence import Hit
from countersign.settings import variable
from tests.support.installation import Installation
from tests.support.variables import READ_BY_US
from tests.support.waiting import wait_for

WEB = -1  # the workers are numbered from 0

_CHECKOUT = Path(__file__).parents[2]


class Cluster:
    def __init__(
        self, folder: Path, urls: Mapping[int, dict[str, str]], without: str | None, **settings: str
    ) -> None:
        """Each member reaches the servers by its own `urls`, so that they can tell who calls."""
        self.installation = made = Installation(folder)
        # An empty value counts as unset, so the run cannot reach the developer's own accounts.
        unset = {name: "" for name in os.environ if name.upper().startswith(READ_BY_US)}
        made.env = unset | made.env | {"PYTHONPATH": str(_CHECKOUT)}
        made.configure(undo_seconds=1, timezone="UTC", **settings)
        self._database = sa.make_url(f"sqlite:///{made.home / 'countersign.db'}")
        if url := settings.get("database_url"):
            password = settings["database_password"]
            self._database = sa.make_url(url).set("postgresql+psycopg", password=password)
        if without:
            made.command = [sys.executable, "-m", "benchmarks.chaos.without", without]
        self.workers = [member for member in urls if member != WEB]
        self.frozen: set[int] = set()
        self.hits: list[Hit] = []
        self.kills: list[float] = []
        self._urls = urls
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
        self.frozen.add(worker)
        return began

    def wake(self, worker: int, frozen_at: float, seconds: float) -> None:
        halted_all = self._sqlite_stays_locked(seconds)
        time.sleep(max(0, frozen_at + seconds - time.time()))
        self._processes[worker].send_signal(signal.SIGCONT)
        self.frozen.remove(worker)
        self.hits.append(Hit(None if halted_all else worker, frozen_at, time.time()))

    def wait_for_sent_copies(self, seconds: float) -> None:
        """A copy may be tried again after its action is done, and only the ledger knows of that.

        If one is still due after `seconds`, the verdict will miss it.
        """
        due = sa.select(actions.c.id).where(actions.c.chores_due_at.is_not(None))
        engine = sa.create_engine(self._database, poolclass=sa.NullPool)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with engine.connect() as connection:
                if not connection.execute(due).first():
                    return
            time.sleep(0.25)

    def exits(self) -> list[str]:
        processes = self.installation.processes
        return [str(each.args) for each in processes if each.poll() not in (None, -signal.SIGKILL)]

    def close(self) -> None:
        with redirect_stdout(None):  # it would print every log
            self.installation.close()

    def _launch(self, member: int) -> None:
        urls = {variable(name): url for name, url in self._urls[member].items()}
        with self._launching:
            command = "web" if member == WEB else "worker"
            self._processes[member] = self.installation.launch(command, **urls)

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
