"""Calendars kept as folders of .ics files, the layout that khal and vdirsyncer use.

The folder is one calendar, and each subfolder another.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote_to_bytes

from filelock import FileLock

from assistant.accounts.calendars import Changed, Span
from assistant.accounts.calendars.indexed import IN_SETTINGS
from assistant.accounts.calendars.store import Collection, Stored
from assistant.accounts.calendars.writable import WritableCalendar
from assistant.accounts.connecting import TIMEOUT_SECONDS, AccountError, Declined, SetIn, Unreadable
from assistant.files import create_once, creating, remove, rename
from assistant.owner import Owner

MAIN = Collection("", "Calendar", writable=True)
_TICK_NANOSECONDS = 50_000_000  # a file's times do not tell apart two changes this close
_NOT_TEXT = re.compile("[%\udc80-\udcff]")


class FolderCalendar(WritableCalendar):
    def __init__(
        self,
        folder: Path,
        owner: Owner,
        index: Path,
        default: str | None = None,
        set_in: SetIn = IN_SETTINGS,
    ) -> None:
        self.folder = folder
        super().__init__(FolderStore(folder), str(folder.absolute()), owner, index, default, set_in)

    def one_look(self, *, fresh: bool = True) -> AbstractContextManager[None]:
        return nullcontext()

    def schedules(self) -> bool:
        return False

    def scheduled_for(self) -> list[str]:
        return []

    def delivery_reports(self, uid: str, calendar: str) -> dict[str, str]:
        return {}

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        return {}


class FolderStore:
    trust_seconds: float = 30  # only an edit in place leaves the stamp as it was

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listed: tuple[str, list[Path]] = ("", [])

    def stamp(self) -> str:
        with self._access():
            signatures = [*map(_signature, [self.folder, *self._subfolders()])]
        return " ".join(signatures) if all(signatures) else str(time.time_ns())

    def collections(self) -> list[Collection]:
        with self._access():
            return [
                replace(MAIN, colour=_colour(self.folder)),
                *map(_collection, self._subfolders()),
            ]

    def versions(
        self, collection: Collection, known: Mapping[str, str], token: str
    ) -> tuple[dict[str, str], str]:
        with self._access():
            return {
                collection.address + _name(entry.name): _signature(entry.path)
                for entry in _entries(self._path(collection.address))
                if entry.name.lower().endswith(".ics") and not entry.is_dir()
            }, ""

    def contents(
        self, collection: Collection, names: Sequence[str]
    ) -> Iterator[tuple[str, bytes | Unreadable]]:
        for name in names:
            path = self._path(name)
            try:
                if path.is_file():
                    yield name, path.read_bytes()
                elif os.path.lexists(path):
                    yield name, Unreadable("it cannot be opened: it is not a file")
            except OSError as error:
                yield name, Unreadable(f"it cannot be opened: {error.strerror}")

    def label(self, collection: Collection, name: str) -> str:
        return unquote_to_bytes(name).decode(errors="replace")

    def get(self, collection: Collection, name: str) -> Stored | None:
        with self._access():
            try:
                content = self._path(name).read_bytes()
            except FileNotFoundError:
                return None
        return Stored(collection.name, name, _hash(content), content)

    def create(self, name: str, content: bytes) -> bool:
        try:
            with self._writing(name, version=None) as path:
                create_once(path, content)
        except Changed:
            return False
        return True

    def replace(self, stored: Stored, content: bytes, *, quiet: bool = False) -> None:
        with self._writing(stored.name, stored.version) as path, creating(path.resolve()) as file:
            file.write(content)

    def delete(self, stored: Stored, *, quiet: bool = False) -> None:
        with self._writing(stored.name, stored.version) as path:
            remove(path)

    def move(self, stored: Stored, name: str) -> None:
        with self._writing(stored.name, stored.version) as path:
            if _version(self._path(name)) is not None:
                raise Changed
            rename(path, self._path(name))

    def _path(self, name: str) -> Path:
        return self.folder / os.fsdecode(unquote_to_bytes(name))

    def _subfolders(self) -> list[Path]:
        """A listing takes as long as the folder is large. A new subfolder changes the top."""
        top, (known, found) = _signature(self.folder), self._listed
        if not top or top != known:
            found = sorted(Path(entry.path) for entry in _entries(self.folder) if entry.is_dir())
            self._listed = top, found
        return found

    @contextmanager
    def _writing(self, name: str, version: str | None) -> Iterator[Path]:
        """Under a lock that lies beside the folder, where no sync program carries it off."""
        path, maybe_written = self._path(name), False
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.folder}.lock", TIMEOUT_SECONDS, mode=0o600, poll_interval=0.005):
                if _version(path) != version:
                    raise Changed
                maybe_written = True
                try:
                    yield path
                except OSError:
                    # A full disk fails before the file is in place, and the folder's fsync after.
                    maybe_written = _version(path) != version
                    raise
        except OSError as error:
            raise self._failure(error, declined=not maybe_written) from None

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError, *, declined: bool = False) -> AccountError:
        cause = error.strerror or "another program keeps it locked"
        return (Declined if declined else AccountError)(
            f"The calendar folder {_shown(str(self.folder))} cannot be used: {cause}. "
            "Check that it is a folder that you may write to, and that the disk has space.",
            code="storage_error",
        )


def _collection(path: Path) -> Collection:
    writable = os.access(path, os.W_OK)
    return Collection(f"{_name(path.name)}/", _shown(path.name), writable, _colour(path))


def _colour(folder: Path) -> str:
    """Where vdirsyncer keeps it."""
    file = folder / "color"
    with suppress(OSError):
        return file.read_text("utf-8-sig", "replace").strip() if file.is_file() else ""
    return ""


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if not entry.name.startswith(".")]
    except FileNotFoundError:
        return []


def _signature(path: Path | str) -> str:
    """Empty if it cannot be relied on to change with the next write."""
    try:
        found = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slow)
    except OSError:
        return ""
    if abs(time.time_ns() - found.st_ctime_ns) < _TICK_NANOSECONDS:
        return ""
    return f"{found.st_ino}-{found.st_size}-{found.st_mtime_ns}-{found.st_ctime_ns}"


def _version(path: Path) -> str | None:
    """None if the name is free. Unlike `Path.exists`, this does not take an error for that."""
    try:
        path.lstat()
    except FileNotFoundError:
        return None
    return _hash(path.read_bytes()) if path.is_file() else ""


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _name(file: str) -> str:
    """Bytes that are not UTF-8 are escaped, so that any name can be stored as text."""
    return _NOT_TEXT.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", file)


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
