"""Writing the index: keeping its rows up to date with the files, which other programs change."""

import json
import logging
import os
import re
import sqlite3
import stat
from collections.abc import Iterable
from datetime import date, datetime, time, tzinfo
from pathlib import Path

from pydantic import TypeAdapter

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts.names import fold
from assistant.accounts.mail import calendar_parts, mime
from assistant.accounts.mail.bodies import Mail, read_mail
from assistant.accounts.mail.headings import Heading
from assistant.accounts.mail.maildir import layout

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 1000
HEADING = TypeAdapter(Heading)
KEYS_PER_SECOND = 2**24
_MAX_INDEXED_CHARACTERS = 200_000
_BEFORE_ALL_DATES = -(2**32)
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")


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
            _rename(db, old, (shelf, name))
        else:
            _add(db, root, shelf, name)
        if count % _FILES_PER_COMMIT == 0:
            db.commit()  # so that an interrupted first reading goes on from here
    for shelf, name in went:
        delete(db, shelf, name)
    db.executemany("REPLACE INTO shelves VALUES (?, ?)", [(s, stamps[s]) for s in stale])
    if came or went:
        db.commit()  # so that it is not read again if the job that follows fails


def content_of(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is not a file")
    mime.check_size(status.st_size)
    return path.read_bytes()


def _add(db: sqlite3.Connection, root: Path, shelf: bytes, name: bytes) -> None:
    try:
        content = content_of(root / os.fsdecode(shelf) / os.fsdecode(name))
        insert(db, shelf, name, read_mail(content))
    except FileNotFoundError:
        pass  # renamed since the listing, which the next refresh will see
    except (Unreadable, OSError) as error:
        log.warning("mail.unreadable", extra={"cause": type(error).__name__})
        cause = error.strerror if isinstance(error, OSError) else str(error)
        db.execute("INSERT INTO unreadable VALUES (?, ?, ?)", (shelf, name, cause))


def searchable(text: str) -> str:
    """The index finds three characters or more, so one that can be a word is padded to three."""
    return _CJK.sub("\x1f\\g<0>\x1f", fold(text))


def first_key(day: date, zone: tzinfo) -> int:
    seconds = int(datetime.combine(day, time(), zone).timestamp())
    return max(seconds, _BEFORE_ALL_DATES + 1) * KEYS_PER_SECOND


def insert(db: sqlite3.Connection, shelf: bytes, name: bytes, mail: Mail) -> None:
    heading, sent = mail.heading, mail.heading.date
    first = (int(sent.timestamp()) if sent else _BEFORE_ALL_DATES) * KEYS_PER_SECOND
    [key] = db.execute(
        "SELECT coalesce(max(key) + 1, ?1) FROM files WHERE key >= ?1 AND key < ?2",
        (first, first + KEYS_PER_SECOND),
    ).fetchone()
    db.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            key,
            shelf,
            name,
            *_state(name),
            heading.id,
            heading.bulk,
            bool(mail.attachments),
            heading.has_calendar,
            HEADING.dump_json(heading).decode(),
        ),
    )
    db.executemany("INSERT INTO links VALUES (?, ?)", [(key, link) for link in heading.links])
    db.executemany(
        "INSERT INTO people VALUES (?, ?, ?)",
        {(key, person.address, person.name) for person in heading.correspondents},
    )
    if parts := calendar_parts.texts(mail.attachments):
        db.execute("INSERT INTO calendar_parts VALUES (?, ?)", (key, json.dumps(parts)))
    names = (attachment.name for attachment in mail.attachments)
    text = " ".join(mail.text[: 2 * _MAX_INDEXED_CHARACTERS].split())  # a phrase may be wrapped
    db.execute("INSERT INTO snippets VALUES (?, ?)", (key, mail.snippet))
    content = "\n".join([heading.subject, *names, text])[:_MAX_INDEXED_CHARACTERS]
    texts = (str(heading.sender or ""), "\n".join(map(str, heading.recipients)), content)
    db.execute(
        "INSERT INTO texts (rowid, sender, recipients, content) VALUES (?, ?, ?, ?)",
        (key, *map(searchable, texts)),
    )


def _rename(db: sqlite3.Connection, old: tuple[bytes, bytes], new: tuple[bytes, bytes]) -> None:
    db.execute(
        "UPDATE files SET shelf = ?, name = ?, unread = ?, flagged = ?, deleted = ? "
        "WHERE shelf = ? AND name = ?",
        (*new, *_state(new[1]), *old),
    )


def delete(db: sqlite3.Connection, shelf: bytes, name: bytes) -> None:
    db.execute("DELETE FROM files WHERE shelf = ? AND name = ?", (shelf, name))


def _state(name: bytes) -> tuple[bool, bool, bool]:
    """Whether it is unread, flagged, and marked for deletion by a mail client."""
    letters = layout.flags(name)
    return b"S" not in letters, b"F" in letters, b"T" in letters
