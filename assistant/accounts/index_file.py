"""The SQLite file behind an index. It holds nothing that the account does not."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from filelock import FileLock

from assistant.accounts.connecting import AccountError, Unreachable

log = logging.getLogger(__name__)
T = TypeVar("T")

_WAIT_SECONDS = 120  # long enough for another process to index a large account
# A new file would fare no better, and the old one may have taken minutes to make.
_NO_DAMAGE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_TOOBIG)


class _Connection(sqlite3.Connection):
    left_as: object = None  # the file's signature after the last use

    def __del__(self) -> None:
        self.close()


class IndexFile:
    def __init__(self, path: Path, noun: str, schema: str, identity: str = "") -> None:
        """`identity` is all that the contents depend on, besides what the account holds."""
        self._path, self._noun, self._schema = path, noun, schema
        self._version = crc32(f"{schema}{identity}".encode(errors="replace")) // 2 or 1
        self._lock = FileLock(f"{path}.lock", _WAIT_SECONDS, mode=0o600, poll_interval=0.005)
        self._turn = threading.Lock()
        self._kept: _Connection | None = None  # a new one would parse the schema and SQL again

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """If the file proves useless, `work` is run again on an empty one."""
        try:
            with self._alone():
                try:
                    return self._run(work)
                except (sqlite3.Error, JSONDecodeError) as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_DAMAGE:
                        raise
                    log.warning("index.damaged", extra={"file": str(self._path)})
                    self._remove()
                    return self._run(work)
        except TimeoutError:
            raise Unreachable(f"The {self._noun} is still being read. Try again shortly.") from None
        except (OSError, sqlite3.Error) as error:
            raise AccountError(
                f"The {self._noun}'s index {self._path} cannot be used ({error}). Check that its "
                "folder can be written to, that the disk has space and that SQLite is 3.34 or "
                "later. The file is safe to delete.",
                code="storage_error",
            ) from None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """So that nobody repeats a check or writes an old answer over a new one.

        SQLite's own locks could not keep others out while the file is being replaced.
        """
        if not self._turn.acquire(timeout=_WAIT_SECONDS):  # threads queue here without polling
            raise TimeoutError
        try:
            with self._lock:
                yield
        finally:
            self._turn.release()

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        database, self._kept = self._kept, None
        if database is None or database.left_as != self._signature():
            database = self._connect()
        try:
            if database.execute("PRAGMA user_version").fetchone() != (self._version,):
                database.close()
                database = self._create()
            with database:
                result = work(database)
        except BaseException:
            database.close()  # a query that was cut off would keep other processes from writing
            raise
        database.left_as, self._kept = self._signature(), database
        return result

    def _signature(self) -> object:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return object()
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _connect(self) -> _Connection:
        database = sqlite3.connect(self._path, check_same_thread=False, factory=_Connection)
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA journal_mode = TRUNCATE")
        return database

    def _create(self) -> _Connection:
        self._remove()
        self._path.touch(mode=0o600)
        database = self._connect()
        database.executescript(
            f"BEGIN; {self._schema}; PRAGMA user_version = {self._version}; COMMIT"
        )
        return database

    def _remove(self) -> None:
        for path in (Path(f"{self._path}-journal"), self._path):
            path.unlink(missing_ok=True)
