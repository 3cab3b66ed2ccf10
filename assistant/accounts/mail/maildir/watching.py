"""What has come into a folder. Its cursor holds the directories' times, and that of the look."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from assistant.accounts.mail import Folder, Incoming
from assistant.accounts.mail.cursors import NAMED_AT_START, SKEW_SECONDS, Cursor
from assistant.accounts.mail.maildir import layout
from assistant.accounts.mail.maildir.index import Index

IMPORTED = ".imported"


def moved_on(root: Path, folder: Folder, cursor: Cursor) -> Cursor | None:
    """The cursor as of now, or None if no file has come since."""
    directory = layout.directories(root).get(folder)
    stamps = [layout.stamp(root / directory / shelf) for shelf in layout.SHELVES if directory]
    version = "" if None in stamps else str(stamps)
    if version and version == cursor.version:
        return None
    return replace(cursor, version=version, position=int(time.time()))


def incoming(index: Index, folder: Folder, cursor: Cursor, *, first: bool) -> Iterator[Incoming]:
    """A file keeps the time of its delivery when it is moved. Only its status time changes."""
    files = []
    for path in index.files(folder):
        if IMPORTED not in path.name:  # such a file's time is that of its Date header
            with suppress(FileNotFoundError):  # renamed, which the next look will notice
                status = path.stat()
                if status.st_ctime >= cursor.position - SKEW_SECONDS:
                    files.append((status.st_mtime, path))
    for number, (delivered, path) in enumerate(sorted(files)):
        if delivered >= cursor.floor or (first and len(files) - number <= NAMED_AT_START):
            yield from index.incoming(path)
