"""How a mail is written into the index."""

import re
import sqlite3
import unicodedata

from pydantic import TypeAdapter

from assistant.accounts.mail.bodies import Mail
from assistant.accounts.mail.headings import Heading
from assistant.accounts.mail.maildir import layout

HEADING = TypeAdapter(Heading)
KEYS_PER_SECOND = 2**24
_MAX_INDEXED_CHARACTERS = 200_000
_BEFORE_ALL_DATES = -(2**32)
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")


def searchable(text: str) -> str:
    """The index finds three characters or more, so one that can be a word is padded to three."""
    return _CJK.sub("\x1f\\g<0>\x1f", unicodedata.normalize("NFKC", text).casefold())


def insert(db: sqlite3.Connection, shelf: bytes, name: bytes, mail: Mail) -> None:
    heading, date = mail.heading, mail.heading.date
    first = (int(date.timestamp()) if date else _BEFORE_ALL_DATES) * KEYS_PER_SECOND
    [key] = db.execute(
        "SELECT coalesce(max(key) + 1, ?1) FROM files WHERE key >= ?1 AND key < ?2",
        (first, first + KEYS_PER_SECOND),
    ).fetchone()
    day = date.date().isoformat() if date else None
    db.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (key, shelf, name, *_state(name), heading.id, day, HEADING.dump_json(heading).decode()),
    )
    db.executemany("INSERT INTO links VALUES (?, ?)", [(key, link) for link in heading.links])
    db.executemany(
        "INSERT INTO people VALUES (?, ?, ?)",
        {(key, person.address, person.name) for person in heading.people},
    )
    names = (attachment.name for attachment in mail.attachments)
    content = "\n".join([heading.subject, *names, mail.text])[:_MAX_INDEXED_CHARACTERS]
    texts = (str(heading.sender or ""), "\n".join(map(str, heading.recipients)), content)
    db.execute(
        "INSERT INTO texts (rowid, sender, recipients, content) VALUES (?, ?, ?, ?)",
        (key, *map(searchable, texts)),
    )


def rename(db: sqlite3.Connection, old: tuple[bytes, bytes], new: tuple[bytes, bytes]) -> None:
    db.execute(
        "UPDATE files SET shelf = ?, name = ?, unread = ?, deleted = ? "
        "WHERE shelf = ? AND name = ?",
        (*new, *_state(new[1]), *old),
    )


def delete(db: sqlite3.Connection, shelf: bytes, name: bytes) -> None:
    db.execute("DELETE FROM files WHERE shelf = ? AND name = ?", (shelf, name))


def _state(name: bytes) -> tuple[bool, bool]:
    """Whether it is unread, and whether a mail client has marked it for deletion."""
    return b"S" not in layout.flags(name), b"T" in layout.flags(name)
