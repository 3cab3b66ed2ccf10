"""The SQLite file behind the index. It holds nothing that the account does not."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from filelock import FileLock, Timeout

from assistant.accounts.connecting import AccountError, Unreachable

log = logging.getLogger(__name__)
T = TypeVar("T")

_WAIT_SECONDS = 120  # long enough for another process to index a large account


@dataclass(frozen=True)
class IndexFile:
    path: Path
    schema: str
    identity: str  # all that the contents depend on, besides the account's objects

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """One user at a time, so nobody repeats a check or writes an old answer over a new one."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock").acquire(_WAIT_SECONDS, poll_interval=0.005):
                try:
                    return self._run(work)
                except (sqlite3.Error, JSONDecodeError):
                    log.warning("calendar.index_damaged", extra={"file": str(self.path)})
                    self._remove()
                    return self._run(work)
        except Timeout:
            raise Unreachable("The calendar is still being read. Try again shortly.") from None
        except (OSError, sqlite3.Error) as error:
            raise AccountError(
                f"The calendar's index {self.path} cannot be used ({error}). "
                "Check that its folder can be written to and that the disk has space."
            ) from None

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(self._open()) as database, database:
            return work(database)

    def _open(self) -> sqlite3.Connection:
        version = crc32(f"{self.schema}{self.identity}".encode(errors="replace")) // 2 or 1
        if self.path.exists():
            with closing(sqlite3.connect(self.path)) as database:
                usable = database.execute("PRAGMA user_version").fetchone() == (version,)
            if usable:
                return self._connect()
        self._remove()
        self.path.touch(mode=0o600)
        database = self._connect()
        database.executescript(f"BEGIN; {self.schema}; PRAGMA user_version = {version}; COMMIT")
        return database

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path)
        database.execute("PRAGMA foreign_keys = ON")
        return database

    def _remove(self) -> None:
        for path in (Path(f"{self.path}-journal"), self.path):
            path.unlink(missing_ok=True)
