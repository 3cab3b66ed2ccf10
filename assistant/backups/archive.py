"""A backup file: a gzipped tar of a manifest, a SQLite ledger and the local account."""

import gzip
import io
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import AwareDatetime, BaseModel, ValidationError

from assistant.errors import Refusal

FORMAT = 1
MANIFEST = "manifest.json"
LEDGER = "countersign.db"
FOLDERS = ("calendar", "contacts", "mail")


class _Manifest(BaseModel):
    format: int
    made_at: AwareDatetime


def pack(output: IO[bytes], made_at: datetime, ledger: Path, home: Path | None) -> None:
    manifest = _Manifest(format=FORMAT, made_at=made_at).model_dump_json().encode()
    with tarfile.open("", "w:gz", output) as tar:
        tar.addfile(_entry(MANIFEST, len(manifest), made_at.timestamp()), io.BytesIO(manifest))
        files = {str(path.relative_to(home)): path for path in account_files(home)} if home else {}
        for name, path in {LEDGER: ledger, **files}.items():
            try:
                file = path.open("rb")
            except FileNotFoundError:
                continue  # another program has just moved or deleted it
            with file:
                status = os.fstat(file.fileno())
                tar.addfile(_entry(name, status.st_size, status.st_mtime), file)


def unpack(path: Path, folder: Path) -> datetime:
    """Check the whole file while unpacking it. Returns the time at which it was made."""
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                _extract(tar, member, folder)
            while stream.read(1 << 20):  # the checksum is at the very end
                pass
        if not (folder / MANIFEST).is_file() or not (folder / LEDGER).is_file():
            raise tarfile.TarError(f"it lacks {MANIFEST} or {LEDGER}")
        manifest = _Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValidationError) as error:
        cause = "its manifest is damaged" if isinstance(error, ValidationError) else error
        raise Refusal(
            f"{path} is not a whole Countersign backup ({cause}). Nothing was changed. "
            "Name a file that `countersign backup` made.",
            code="backup_damaged",
        ) from None
    if manifest.format > FORMAT:
        raise Refusal(
            f"{path} was made by a newer Countersign. Upgrade Countersign to restore it.",
            code="backup_too_new",
        )
    return manifest.made_at


def account_files(home: Path) -> Iterator[Path]:
    for folder in FOLDERS:
        for path in sorted((home / folder).rglob("*")):
            if path.is_file() and not path.name.startswith(".draft-"):
                yield path


def _entry(name: str, size: int, changed: float) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime, entry.mode = size, changed, 0o600
    return entry


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    parts = PurePosixPath(member.name).parts
    if member.isdir():
        return
    ours = parts and parts[0] in (MANIFEST, LEDGER, *FOLDERS) and ".." not in parts
    if not (ours and member.isfile() and (content := tar.extractfile(member))):
        raise tarfile.TarError(f"it holds {member.name!r}")
    path = folder.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    os.utime(path, (member.mtime, member.mtime))  # sent mail is listed in this order
