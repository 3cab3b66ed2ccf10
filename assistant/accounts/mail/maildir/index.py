"""The questions that the index answers."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

from assistant.accounts.contacts import Person
from assistant.accounts.mail import Flag, Folder, Query, Whereabouts
from assistant.accounts.mail.bodies import Mail
from assistant.accounts.mail.copies import Copy
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.headings import make_id
from assistant.accounts.mail.maildir import layout, rows
from assistant.accounts.mail.searching import search_words
from assistant.accounts.mail.watching import Incoming

# A change of this text makes every index be rebuilt. Raise the number when reading changes.
SCHEMA = """
-- 6
CREATE TABLE shelves (shelf BLOB PRIMARY KEY, stamp TEXT);
CREATE TABLE unreadable (shelf BLOB, name BLOB, cause TEXT);
-- Keys rise with the date, so every search can stop as soon as its page is full.
CREATE TABLE files (
    key INTEGER PRIMARY KEY, shelf BLOB, name BLOB, unread INTEGER, flagged INTEGER,
    deleted INTEGER, id TEXT, bulk INTEGER, has_files INTEGER, has_calendar INTEGER, heading TEXT
);
CREATE UNIQUE INDEX files_by_name ON files (shelf, name);
CREATE INDEX files_by_shelf ON files (shelf);
CREATE INDEX files_by_unread ON files (shelf, unread);
CREATE INDEX files_by_calendar ON files (shelf, has_calendar);
-- All that a count needs, without the long headings.
CREATE INDEX files_to_count ON files (
    id, shelf, deleted, unread, flagged, bulk, has_files, has_calendar
);
CREATE TABLE snippets (key INTEGER PRIMARY KEY, snippet TEXT);
CREATE TABLE calendar_parts (key INTEGER PRIMARY KEY, texts TEXT);
CREATE TABLE links (key INTEGER, link TEXT, PRIMARY KEY (key, link)) WITHOUT ROWID;
CREATE INDEX links_by_link ON links (link);
CREATE TABLE people (
    key INTEGER, address TEXT, name TEXT, PRIMARY KEY (key, address, name)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE texts USING fts5(
    sender, recipients, content, tokenize = 'trigram case_sensitive 1', columnsize = 0
);
CREATE TRIGGER forget AFTER DELETE ON files BEGIN
    DELETE FROM snippets WHERE key = old.key;
    DELETE FROM calendar_parts WHERE key = old.key;
    DELETE FROM links WHERE key = old.key;
    DELETE FROM people WHERE key = old.key;
    DELETE FROM texts WHERE rowid = old.key;
END
"""
_COPY = "files.shelf, files.name, has_files, heading"
_LISTED = "(SELECT value FROM json_each(?))"
_WITH_TEXTS = "texts CROSS JOIN files ON key = texts.rowid"
_SHORTEST_INDEXED = 3
_Row = tuple[int, str, bytes, bytes, int, str]  # the key, the id, and a copy


class Index:
    def __init__(self, db: sqlite3.Connection, root: Path) -> None:
        self._db, self._root = db, root
        directories = layout.directories(root)
        self.folders = list(directories)
        self._folder_of = {
            bytes(Path(directory, shelf)): folder
            for folder, directory in directories.items()
            for shelf in layout.SHELVES
        }

    def refresh(self, *, thorough: bool) -> None:
        rows.refresh(self._db, self._root, self._folder_of, thorough)

    def add(self, path: Path, mail: Mail) -> None:
        shelf, name = self._place(path)
        self._db.execute("INSERT OR IGNORE INTO shelves VALUES (?, NULL)", [shelf])
        rows.delete(self._db, shelf, name)
        rows.insert(self._db, shelf, name, mail)

    def forget(self, path: Path) -> None:
        rows.delete(self._db, *self._place(path))

    def has(self, message_id: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM files WHERE id = ?", [message_id]).fetchone())

    def copies(self, message_id: str) -> list[Copy[Path]]:
        sql = f"SELECT {_COPY} FROM files WHERE id = ? AND NOT deleted"
        return self._copies(self._db.execute(sql, [message_id]))

    def copies_of_each(self, message_ids: Sequence[str]) -> dict[str, list[Copy[Path]]]:
        """In the order given, without those that have none."""
        found: dict[str, list[Copy[Path]]] = {each: [] for each in message_ids}
        sql = f"SELECT {_COPY} FROM files WHERE id IN {_LISTED} AND NOT deleted"
        for copy in self._copies(self._db.execute(sql, [_listing(message_ids)])):
            found[copy.heading.id].append(copy)
        return {each: own for each, own in found.items() if own}

    def snippets(self, message_ids: Sequence[str]) -> dict[str, str]:
        sql = (
            "SELECT id, snippet FROM files JOIN snippets USING (key) "
            f"WHERE id IN {_LISTED} AND NOT deleted"
        )
        return dict(self._db.execute(sql, [_listing(message_ids)]))

    def calendar_parts(self, message_ids: Sequence[str]) -> dict[str, tuple[str, ...]]:
        sql = f"SELECT id, texts FROM files JOIN calendar_parts USING (key) WHERE id IN {_LISTED}"
        found = self._db.execute(sql, [_listing(message_ids)])
        return {each: tuple(json.loads(texts)) for each, texts in found}

    def linked(self, links: Sequence[str]) -> list[Copy[Path]]:
        sql = (
            f"SELECT {_COPY} FROM files WHERE NOT deleted AND key IN "
            f"(SELECT key FROM links WHERE link IN {_LISTED})"
        )
        return self._copies(self._db.execute(sql, [json.dumps(links, ensure_ascii=False)]))

    def newest(self, query: Query, folders: Sequence[Folder], count: int) -> list[Copy[Path]]:
        """The copies of at least the `count` newest messages that match."""
        conditions, values, by_text = _conditions(query)
        shelves = self._shelves(folders)
        if by_text:
            source, key = _WITH_TEXTS, "texts.rowid"
            groups = [shelves]
        else:  # each shelf has an index in the order of dates, which several together lack
            source, key = "files", "key"
            groups = [[shelf] for shelf in shelves]
        found: list[_Row] = []
        for group in groups:
            sql = (
                f"SELECT key, id, {_COPY} FROM {source} WHERE {conditions} "
                f"AND shelf IN ({_placeholders(group)}) ORDER BY {key} DESC"
            )
            found += _first(self._db.execute(sql, [*values, *group]), count)
        found.sort(reverse=True)
        return self._copies(row[2:] for row in _first(found, count))

    def whereabouts(self, query: Query, folders: Sequence[Folder]) -> frozenset[Whereabouts]:
        """Of the copies that match. A file's name holds its flags."""
        conditions, values, by_text = _conditions(query)
        # The folder is named too, since one may gain or lose its role while its files stay.
        sql = (
            f"SELECT id, name, ? FROM {_WITH_TEXTS if by_text else 'files'} "
            f"WHERE {conditions} AND shelf = ?"
        )
        return frozenset().union(
            *(
                self._db.execute(sql, [repr((shelf, self._folder_of[shelf])), *values, shelf])
                for shelf in self._shelves(folders)
            )
        )

    def matching(
        self, query: Query, folders: Sequence[Folder], message_ids: Sequence[str]
    ) -> list[Copy[Path]]:
        """The copies of these messages that match."""
        conditions, values, by_text = _conditions(query)
        shelves = self._shelves(folders)
        source = _WITH_TEXTS if by_text else "files INDEXED BY files_to_count"
        sql = (
            f"SELECT {_COPY} FROM {source} WHERE id IN {_LISTED} AND {conditions} "
            f"AND shelf IN ({_placeholders(shelves)}) ORDER BY key DESC"
        )
        return self._copies(self._db.execute(sql, [_listing(message_ids), *values, *shelves]))

    def total(self, query: Query, folders: Sequence[Folder]) -> int:
        """How many messages match, however many copies each has."""
        conditions, values, by_text = _conditions(query)
        shelves = self._shelves(folders)
        source = _WITH_TEXTS if by_text else "files INDEXED BY files_to_count"
        sql = (
            f"SELECT count(DISTINCT id) FROM {source} WHERE {conditions} "
            f"AND shelf IN ({_placeholders(shelves)})"
        )
        return int(self._db.execute(sql, [*values, *shelves]).fetchone()[0])

    def unreadable(self, folders: Sequence[Folder]) -> list[str]:
        shelves = self._shelves(folders)
        sql = f"SELECT * FROM unreadable WHERE shelf IN ({_placeholders(shelves)}) ORDER BY 1, 2"
        return [self._complaint(*row) for row in self._db.execute(sql, shelves)]

    def files(self, folder: Folder) -> list[Path]:
        shelves = self._shelves([folder])
        sql = (
            "SELECT * FROM (SELECT shelf, name FROM files WHERE NOT deleted UNION ALL "
            f"SELECT shelf, name FROM unreadable) WHERE shelf IN ({_placeholders(shelves)})"
        )
        return [self._path(*row) for row in self._db.execute(sql, shelves)]

    def incoming(self, path: Path) -> Iterator[Incoming]:
        """Nothing for a draft."""
        place, where = self._place(path), "WHERE shelf = ? AND name = ?"
        for copy in self._copies(self._db.execute(f"SELECT {_COPY} FROM files {where}", place)):
            if not copy.draft:
                yield Incoming(copy.heading.id, copy.heading)
        for shelf, name, cause in self._db.execute(f"SELECT * FROM unreadable {where}", place):
            key = make_id(None, [layout.unique_part(name)])
            yield Incoming(key, None, self._complaint(shelf, name, cause))

    def people(self, folders: Sequence[Folder]) -> Iterator[Person]:
        """The most recent first."""
        shelves = self._shelves(folders)
        sql = (
            "SELECT address, people.name FROM people JOIN files USING (key) WHERE NOT deleted "
            f"AND shelf IN ({_placeholders(shelves)}) GROUP BY 1, 2 ORDER BY max(key) DESC"
        )
        return (Person(*row) for row in self._db.execute(sql, shelves))

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM files WHERE NOT deleted").fetchone()[0])

    def _shelves(self, folders: Sequence[Folder]) -> list[bytes]:
        return [shelf for shelf, folder in self._folder_of.items() if folder in folders]

    def _complaint(self, shelf: bytes, name: bytes, cause: str) -> str:
        file, folder = clean(name.decode(errors="replace")), self._folder_of[shelf].name
        return f"The file {file} in {folder} cannot be read: {cause}."

    def _path(self, shelf: bytes, name: bytes) -> Path:
        return self._root / os.fsdecode(shelf) / os.fsdecode(name)

    def _place(self, path: Path) -> tuple[bytes, bytes]:
        return bytes(path.parent.relative_to(self._root)), os.fsencode(path.name)

    def _copies(self, found: Iterable[tuple[bytes, bytes, int, str]]) -> list[Copy[Path]]:
        directory = cache(lambda shelf: self._root / os.fsdecode(shelf))
        return [
            Copy(
                rows.HEADING.validate_json(heading),
                self._folder_of[shelf],
                directory(shelf) / os.fsdecode(name),
                _flags(layout.flags(name)),
                bool(has_files),
            )
            for shelf, name, has_files, heading in found
            if shelf in self._folder_of
        ]


@lru_cache
def _flags(letters: bytes) -> frozenset[Flag]:
    return frozenset(flag for flag in Flag if flag.encode() in letters)


def _first(newest_first: Iterable[_Row], count: int) -> Iterator[_Row]:
    """The rows of `count` messages, and the rest of that second, whose order is not the keys'."""
    ids: set[str] = set()
    second = None
    for row in newest_first:
        if len(ids) >= count and row[0] // rows.KEYS_PER_SECOND != second:
            return
        second = row[0] // rows.KEYS_PER_SECOND
        ids.add(row[1])
        yield row


def _conditions(query: Query) -> tuple[str, list[object], bool]:
    """The SQL, its values, and whether it needs the table of texts."""
    tests: list[tuple[str, object]] = []
    phrases = []
    for columns, text in (
        (("sender", "recipients", "content"), query.words),
        (("content",), query.subject),
        (("sender",), query.sender),
        (("recipients",), query.recipient),
    ):
        for word in map(rows.searchable, search_words(text)):
            if len(word) >= _SHORTEST_INDEXED:
                phrases.append('{{{}}}: "{}"'.format(" ".join(columns), word.replace('"', '""')))
            else:
                tests.append((f"instr({' || char(10) || '.join(columns)}, ?)", word))
    for word in map(rows.searchable, search_words(query.subject)):
        # The subject is the first line of the content.
        tests.append(("instr(substr(content, 1, instr(content, char(10))), ?)", word))
    if phrases:
        tests.append(("texts MATCH ?", " AND ".join(phrases)))
    by_text = bool(tests)
    for column, wanted in (
        ("unread", query.unread),
        ("flagged", query.flagged),
        ("bulk", query.bulk),
        ("has_files", query.has_files),
        ("has_calendar", query.has_calendar),
    ):
        if wanted is not None:
            tests.append((f"{column} = ?", wanted))
    if query.since or query.before:  # mail without a date has a key before all days
        tests.append(("key >= ?", rows.first_key(query.since or date.min, query.zone)))
        tests.append(("key < ?", rows.first_key(query.before or date.max, query.zone)))
    conditions = " AND ".join(["NOT deleted", *(sql for sql, _ in tests)])
    return conditions, [value for _, value in tests], by_text


def _listing(message_ids: Sequence[str]) -> str:
    """As JSON, since a statement takes only so many values. SQLite would cut an id at a NUL."""
    return json.dumps([each for each in message_ids if each.isprintable()])


def _placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
