"""Creating a file so that it appears whole, once and private, and moving or removing one."""

import os
import tempfile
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


def remove(path: Path) -> None:
    """Remove `path`, so that a crash does not bring it back."""
    path.unlink()
    _flush_folder(path.parent)


def rename(path: Path, new: Path) -> None:
    """Move `path` within one disk, so that a crash does not take it back."""
    path.rename(new)
    _flush_folder(new.parent)
    _flush_folder(path.parent)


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
