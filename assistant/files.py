"""Creating a file so that it appears whole, once, and private to its user, and locking one."""

import errno
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def create_once(path: Path, content: bytes, scratch: Path | None = None) -> None:
    """Write `path` unless it exists. `scratch` is a folder on the same disk for the draft."""
    with _draft(scratch or path.parent) as draft:
        draft.write(content)
        _flush(draft)
        with suppress(FileExistsError):
            os.link(draft.name, path)  # unlike a rename, a link never replaces
    _flush_folder(path.parent)


@contextmanager
def creating(path: Path) -> Iterator[IO[bytes]]:
    """Write `path`, on any kind of disk. It appears only if the block succeeds."""
    with _draft(path.parent) as draft:
        yield draft
        _flush(draft)
        Path(draft.name).replace(path)
    _flush_folder(path.parent)


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Keep out whoever else locks this folder or file. A file is made if it is missing."""
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + seconds
        while not _try_lock(handle):
            if time.monotonic() >= deadline:
                raise TimeoutError(errno.ETIMEDOUT, "another program keeps it locked")
            time.sleep(0.005)
        yield
    finally:
        os.close(handle)


def _try_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _draft(folder: Path) -> Iterator[IO[bytes]]:
    draft = tempfile.NamedTemporaryFile(dir=folder, prefix=".draft-", delete=False)  # noqa: SIM115
    try:
        with draft:
            yield draft
    finally:
        Path(draft.name).unlink(missing_ok=True)


def _flush(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _flush_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
