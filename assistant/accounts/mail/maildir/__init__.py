"""A mailbox kept as a Maildir, which mutt, Dovecot and most mail tools open."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeVar

from assistant.accounts.connecting import AccountError, Declined, Start, Unreadable
from assistant.accounts.contacts import Person
from assistant.accounts.index_file import IndexFile
from assistant.accounts.mail import (
    Difference,
    Flag,
    Folder,
    FolderRole,
    Found,
    Message,
    News,
    Query,
    Summary,
    Whereabouts,
    copies,
)
from assistant.accounts.mail.bodies import Mail, read_mail
from assistant.accounts.mail.compose import with_delivery
from assistant.accounts.mail.folders import choose, corresponded, searched
from assistant.accounts.mail.headings import day_of, no_message, read_heading
from assistant.accounts.mail.maildir import layout
from assistant.accounts.mail.maildir.index import SCHEMA, Index
from assistant.accounts.mail.maildir.rows import content_of
from assistant.accounts.mail.mime import normalise
from assistant.accounts.mail.new_folders import new_folder
from assistant.accounts.mail.watching import (
    NAMED_AT_START,
    SKEW_SECONDS,
    Cursor,
    Incoming,
    Polling,
    Watch,
)
from assistant.errors import NotFound
from assistant.files import create_once

T = TypeVar("T")
_IMPORTED = ".imported"


@dataclass(frozen=True)
class Arrival:
    """A message from elsewhere, and where it belongs."""

    content: bytes
    mail: Mail
    folder: str  # made if it is missing
    flags: frozenset[str]  # the letters of its file name


class Maildir:
    def __init__(self, root: Path, index: Path) -> None:
        self.root, self.index = root, index
        self._file = IndexFile(index, "local mail", SCHEMA)

    def folders(self) -> list[Folder]:
        with self._explaining():
            return list(layout.directories(self.root))

    def stamp(self) -> str:
        with self._explaining():
            folders = layout.directories(self.root).values()
            shelves = [self.root / each / shelf for each in folders for shelf in layout.SHELVES]
            stamps = {str(shelf): layout.stamp(shelf) for shelf in shelves}
        return "" if None in stamps.values() else str(stamps)

    def search(self, query: Query, offset: int, limit: int) -> Found:
        def find(index: Index) -> Found:
            folders = searched(index.folders, query.folder)
            newest = index.newest(query, folders, offset + limit + 1)
            page = copies.page(newest, offset, limit, index.unreadable(folders))
            return replace(page, total=index.total(query, folders)) if page.more else page

        return self._using(find)

    def difference(self, query: Query, state: frozenset[Whereabouts]) -> Difference:
        def compare(index: Index) -> Difference:
            folders = searched(index.folders, query.folder)
            now = index.whereabouts(query, folders)
            ids = copies.outdated(state, now)
            items = (it.summary for it in copies.distinct(index.matching(query, folders, [*ids])))
            return Difference(now, ids, tuple(items), tuple(index.unreadable(folders)))

        return self._using(compare)

    def read(self, message_id: str) -> Message:
        copy, content = self._using(lambda index: _stored(index, message_id))
        return read_mail(content).message(copy.folder, copy.flags)

    def read_each(self, message_ids: Sequence[str], take: Callable[[Message], T]) -> dict[str, T]:
        taken = {}
        for each in message_ids:
            with suppress(NotFound, Unreadable):
                taken[each] = take(self.read(each))
        return taken

    def snippets(self, message_ids: Sequence[str]) -> dict[str, str]:
        return self._using(lambda index: index.snippets(message_ids))

    def calendar_parts(self, message_ids: Sequence[str]) -> dict[str, tuple[str, ...]]:
        return self._using(lambda index: index.calendar_parts(message_ids))

    def source(self, message_id: str) -> bytes:
        return self._using(lambda index: _stored(index, message_id)[1])

    def thread(self, message_id: str) -> list[Summary]:
        return self._using(
            lambda index: copies.conversation(_copies(index, message_id), index.linked),
            thorough=True,
        )

    def news(self, role: FolderRole, cursor: str | None) -> News:
        folder, last = choose(self.folders(), role), Cursor.read(cursor, str(self.root))
        since = last or Cursor.start(str(self.root))
        with self._explaining():
            if not (now := _moved_on(self.root, folder, since)):
                return News(str(since), (), first=False)
        items = self._using(lambda index: tuple(_incoming(index, folder, since, first=not last)))
        return News(str(now), items, first=not last)

    def watch(self, roles: Sequence[FolderRole]) -> Watch:
        return Polling()

    def locate(
        self, message_ids: Sequence[str], *, quick: bool = False
    ) -> dict[str, list[Summary]]:
        found = self._using(lambda index: index.copies_of_each(message_ids))
        return {each: copies.summaries(own) for each, own in found.items()}

    def make_folder(self, name: str, start: Start = lambda: None) -> None:
        folders = self.folders()
        if (folder := new_folder(folders, name)) not in folders:
            start()
        with self._explaining():
            layout.make(self.root, folder)  # which also completes one that a crash left half made

    def move(
        self, message_ids: Sequence[str], folder: str, source: str = "", start: Start = lambda: None
    ) -> None:
        start_once = cache(start)  # the job is run again if a mail client renames a file meanwhile

        def move_them(index: Index) -> None:
            target = choose(index.folders, folder)
            found = index.copies_of_each(message_ids).values()
            if moving := [copy for own in found for copy in copies.to_move(own, target, source)]:
                directory = layout.make(self.root, target)
                start_once()
                for copy in moving:
                    layout.move(copy.place, directory)

        self._using(move_them)

    def mark(
        self, message_ids: Sequence[str], flags: Mapping[Flag, bool], start: Start = lambda: None
    ) -> None:
        start_once = cache(start)

        def mark_them(index: Index) -> None:
            for copy in chain(*index.copies_of_each(message_ids).values()):
                if (target := layout.marked(copy.place, flags)) != copy.place:
                    start_once()
                    layout.rename(copy.place, target)

        self._using(mark_them)

    def save_draft(
        self, key: str, content: bytes, now: datetime, start: Start = lambda: None
    ) -> None:
        self._keep("drafts", f"{int(now.timestamp())}.{key}.countersign:2,DS", content, start)

    def file_sent(
        self, key: str, content: bytes, delivery: str, now: datetime, start: Start = lambda: None
    ) -> None:
        name = f"{int(now.timestamp())}.{key}.countersign:2,S"
        self._keep("sent", name, with_delivery(content, delivery), start)

    def _keep(self, role: FolderRole, name: str, content: bytes, start: Start) -> None:
        content = normalise(content)
        mail = read_mail(content)
        heading = mail.heading

        def keep_it(index: Index) -> None:
            folder = choose(index.folders, role)
            if not any(
                copy.folder == folder and copy.heading.message_id == heading.message_id
                for copy in index.copies(heading.id) + index.linked([heading.message_id])
            ):
                directory = layout.make(self.root, folder)
                start()
                create_once(path := directory / "cur" / name, content, scratch=directory / "tmp")
                index.add(path, mail)

        self._using(keep_it)

    def add(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """Keep each message that no folder has yet, and say which those were."""

        def add_them(index: Index) -> list[bool]:
            directories: dict[str, Path] = {}
            added = []
            for arrival in arrivals:
                added.append(not index.has(arrival.mail.heading.id))
                if added[-1]:
                    if arrival.folder not in directories:
                        directories[arrival.folder] = self._directory(arrival.folder)
                    index.add(_write(arrival, directories[arrival.folder]), arrival.mail)
            return added

        return self._using(add_them)

    def correspondents(self, words: str) -> list[Person]:
        return self._using(
            lambda index: copies.matching(index.people(corresponded(index.folders)), words)
        )

    def check(self) -> str:
        def count(index: Index) -> str:
            line = f"Local mail in {self.root}. Messages: {index.count()}."
            return " ".join([line, *index.unreadable(index.folders)[:3]])

        return self._using(count)

    def _directory(self, name: str) -> Path:
        try:
            return layout.make(self.root, choose(self.folders(), name))
        except NotFound:
            return layout.make(self.root, Folder(name))

    def _using(self, job: Callable[[Index], T], *, thorough: bool = False) -> T:
        def run(db: sqlite3.Connection) -> T:
            with self._explaining():
                index = Index(db, self.root)
                index.refresh(thorough=thorough)
                try:
                    return job(index)
                except FileNotFoundError:  # a mail client has just renamed it
                    index.refresh(thorough=True)
                    return job(index)

        return self._file.use(run)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # These errors come before a file is in its place. Others, as a failed sync, may not.
            certain = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
            raise (Declined if certain else AccountError)(
                f"The local mail in {self.root} cannot be used ({error}). Check the free space "
                "and the permissions of that folder.",
                code="storage_error",
            ) from error


def _copies(index: Index, message_id: str) -> list[copies.Copy[Path]]:
    day_of(message_id)
    if found := index.copies(message_id):
        return found
    raise no_message(message_id)


def _stored(index: Index, message_id: str) -> tuple[copies.Copy[Path], bytes]:
    for copy in copies.distinct(_copies(index, message_id)):
        with suppress(Unreadable):
            if read_heading(content := content_of(copy.place)).id == message_id:
                return copy, content
        index.forget(copy.place)  # someone has written over the file
        index.refresh(thorough=True)
    raise no_message(message_id)


def _write(arrival: Arrival, directory: Path) -> Path:
    heading = arrival.mail.heading
    seconds = max(int(heading.date.timestamp()), 0) if heading.date else 0
    name = f"{seconds}.{heading.id}{_IMPORTED}:2,{''.join(sorted(arrival.flags))}"
    path = directory / "cur" / name
    create_once(path, normalise(arrival.content), scratch=directory / "tmp")
    os.utime(path, (seconds, seconds))  # which mail clients show as the time it arrived
    return path


def _moved_on(root: Path, folder: Folder, cursor: Cursor) -> Cursor | None:
    """The cursor as of now, or None if no file has come since. It holds the directories' times."""
    directory = layout.directories(root).get(folder)
    stamps = [layout.stamp(root / directory / shelf) for shelf in layout.SHELVES if directory]
    version = "" if None in stamps else str(stamps)
    if version and version == cursor.version:
        return None
    return replace(cursor, version=version, position=int(time.time()))


def _incoming(index: Index, folder: Folder, cursor: Cursor, *, first: bool) -> Iterator[Incoming]:
    """A file keeps the time of its delivery when it is moved. Only its status time changes."""
    files = []
    for path in index.files(folder):
        if _IMPORTED not in path.name:  # such a file's time is that of its Date header
            with suppress(FileNotFoundError):  # renamed, which the next look will notice
                status = path.stat()
                if status.st_ctime >= cursor.position - SKEW_SECONDS:
                    files.append((status.st_mtime, path))
    for number, (delivered, path) in enumerate(sorted(files)):
        if delivered >= cursor.floor or (first and len(files) - number <= NAMED_AT_START):
            yield from index.incoming(path)
