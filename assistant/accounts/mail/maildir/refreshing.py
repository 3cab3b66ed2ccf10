"""Bringing the index up to date with the files, which other programs change too."""

import logging
import os
import sqlite3
import stat
from collections.abc import Iterable
from pathlib import Path

from assistant.accounts.mail import mime
from assistant.accounts.mail.bodies import Mail, read_mail
from assistant.accounts.mail.maildir import layout, rows

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 1000


def refresh(db: sqlite3.Connection, root: Path, shelves: Iterable[bytes], thorough: bool) -> None:
    """Unless `thorough`, only the directories whose times have changed are listed."""
    known = dict(db.execute("SELECT shelf, stamp FROM shelves"))
    every = dict.fromkeys([*shelves, *known])
    stamps = {shelf: layout.stamp(root / os.fsdecode(shelf)) for shelf in every}
    stale = [s for s, stamp in stamps.items() if thorough or not stamp or stamp != known.get(s)]
    came: list[tuple[bytes, bytes]] = []
    went: list[tuple[bytes, bytes]] = []
    for shelf in stale:
        present = layout.listing(root / os.fsdecode(shelf))
        indexed = {name for [name] in db.execute("SELECT name FROM files WHERE shelf = ?", [shelf])}
        came += [(shelf, name) for name in sorted(present - indexed)]
        went += [(shelf, name) for name in indexed - present]
        db.execute("DELETE FROM unreadable WHERE shelf = ?", [shelf])
        db.execute("REPLACE INTO shelves VALUES (?, NULL)", [shelf])

    renamed = {layout.unique_part(name): (shelf, name) for shelf, name in went}
    for count, (shelf, name) in enumerate(came, 1):
        # A flag or a move keeps the unique part of the name, and needs no second reading.
        if old := renamed.pop(layout.unique_part(name), None):
            rows.rename(db, old, (shelf, name))
        else:
            _add(db, root, shelf, name)
        if count % _FILES_PER_COMMIT == 0:
            db.commit()  # so that an interrupted first reading goes on from here
    for shelf, name in went:
        rows.delete(db, shelf, name)
    db.executemany("REPLACE INTO shelves VALUES (?, ?)", [(s, stamps[s]) for s in stale])
    if came or went:
        db.commit()  # so that it is not read again if the job that follows fails


def read_file(path: Path) -> Mail:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise mime.Unreadable("it is not a file")
    mime.check_size(status.st_size)
    return read_mail(path.read_bytes())


def _add(db: sqlite3.Connection, root: Path, shelf: bytes, name: bytes) -> None:
    try:
        rows.insert(db, shelf, name, read_file(root / os.fsdecode(shelf) / os.fsdecode(name)))
    except FileNotFoundError:
        pass  # renamed since the listing, which the next refresh will see
    except (mime.Unreadable, OSError) as error:
        log.warning("mail.unreadable", extra={"cause": type(error).__name__})
        cause = error.strerror if isinstance(error, OSError) else str(error)
        db.execute("INSERT INTO unreadable VALUES (?, ?, ?)", (shelf, name, cause))
