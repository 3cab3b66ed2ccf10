"""The SQLite file behind the index. It holds nothing that the mail files do not."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from assistant.accounts.connecting import AccountError, Unreachable

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_VERSION = 1  # raise it when the tables change, or the way in which mail is read
_WAIT_SECONDS = 120
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SCHEMA = f"""
BEGIN;
CREATE TABLE shelves (shelf BLOB PRIMARY KEY, stamp TEXT);
CREATE TABLE unreadable (shelf BLOB, name BLOB, cause TEXT);
-- Keys rise with the date, so every search can stop as soon as its page is full.
CREATE TABLE files (
    key INTEGER PRIMARY KEY, shelf BLOB, name BLOB, unread INTEGER, deleted INTEGER,
    id TEXT, day TEXT, heading TEXT
);
CREATE UNIQUE INDEX files_by_name ON files (shelf, name);
CREATE INDEX files_by_shelf ON files (shelf);
CREATE INDEX files_by_unread ON files (shelf, unread);
CREATE INDEX files_by_id ON files (id);
CREATE TABLE links (key INTEGER, link TEXT, PRIMARY KEY (key, link)) WITHOUT ROWID;
CREATE INDEX links_by_link ON links (link);
CREATE TABLE people (
    key INTEGER, address TEXT, name TEXT, PRIMARY KEY (key, address, name)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE texts USING fts5(
    sender, recipients, content, tokenize = 'trigram case_sensitive 1', columnsize = 0
);
CREATE TRIGGER forget AFTER DELETE ON files BEGIN
    DELETE FROM links WHERE key = old.key;
    DELETE FROM people WHERE key = old.key;
    DELETE FROM texts WHERE rowid = old.key;
END;
PRAGMA user_version = {_VERSION};
COMMIT;
"""


def use(path: Path, job: Callable[[sqlite3.Connection], Result]) -> Result:
    """Run `job` alone. If the file proves useless, it is run again on an empty one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # SQLite's own locks could not keep others out while the file is being replaced.
        with FileLock(f"{path}.lock").acquire(_WAIT_SECONDS, poll_interval=0.005):
            if path.exists():
                try:
                    with closing(sqlite3.connect(path)) as db, db:
                        if db.execute("PRAGMA user_version").fetchone() == (_VERSION,):
                            return job(db)
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
                        raise
                log.warning("mail.index_replaced")
            _replace(path)
            with closing(sqlite3.connect(path)) as db, db:
                db.executescript(_SCHEMA)
                return job(db)
    except Timeout:
        raise Unreachable("The local mail is still being indexed. Try again shortly.") from None
    except sqlite3.Error as error:
        raise AccountError(
            f"The mail index {path} cannot be used ({error}). Check the free space and the "
            "permissions, and that SQLite is 3.34 or later. The file is safe to delete."
        ) from error


def _replace(path: Path) -> None:
    for suffix in ("-journal", "-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    path.touch(mode=0o600)
