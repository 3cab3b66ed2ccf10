"""A backup file: a gzipped tar of a manifest, a SQLite ledger, the local account and own files."""

import gzip
import io
import os
import shutil
import stat
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import AwareDatetime, BaseModel, ValidationError

from assistant.errors import Refusal

FORMAT = 2
MANIFEST = "manifest.json"
LEDGER = "countersign.db"
FOLDERS = ("calendar", "contacts", "mail")
# The second format added these.
CONFIG, TEAM, LEFT_OUT = "config.toml", "team.toml", "left-out.json"
SKILLS, FILES = "skills", "files"

MAX_TEXT_BYTES = 10_000_000  # of what is read into memory: a header, the manifest, the settings
_TEXTS = (MANIFEST, CONFIG, TEAM, LEFT_OUT)


class _Manifest(BaseModel):
    format: int
    made_at: AwareDatetime


class _Rationed(gzip.GzipFile):
    """tarfile reads a header whole, however long it claims to be."""

    ration = MAX_TEXT_BYTES

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(size)
        self.ration -= len(content)
        if self.ration < 0:
            raise tarfile.TarError("it holds much that is no file")
        return content


def pack(output: IO[bytes], made_at: datetime, files: Mapping[str, Path]) -> None:
    """`files` are by their names in the archive."""
    # The backup before an upgrade has only a ledger, and the release before must read it.
    version = FORMAT if LEFT_OUT in files else 1
    manifest = _Manifest(format=version, made_at=made_at).model_dump_json().encode()
    with tarfile.open("", "w:gz", output) as tar:
        tar.addfile(_entry(MANIFEST, len(manifest), made_at.timestamp()), io.BytesIO(manifest))
        for name, path in files.items():
            if path.is_dir():
                folder = tarfile.TarInfo(name)
                folder.type, folder.mode = tarfile.DIRTYPE, 0o700
                tar.addfile(folder)
                continue
            try:
                file = path.open("rb")
            except FileNotFoundError:
                continue  # another program has just moved or deleted it
            with file:
                status = os.fstat(file.fileno())
                tar.addfile(_entry(name, status.st_size, status.st_mtime, status.st_mode), file)


def unpack(path: Path, folder: Path) -> datetime:
    """Check the whole file while unpacking it. Returns the time at which it was made."""
    manifest = None
    try:
        with _Rationed(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                stream.ration = member.size + MAX_TEXT_BYTES
                # At once, since a later format may hold what this one would take for damage.
                if _extract(tar, member, folder) == folder / MANIFEST:
                    manifest = _read_manifest(folder / MANIFEST, path)
            while stream.read(1 << 20):  # the checksum is at the very end
                pass
        if not manifest or not (folder / LEDGER).is_file():
            raise tarfile.TarError(f"it lacks {MANIFEST} or {LEDGER}")
    except ValidationError:
        raise damaged(path, "its manifest is damaged") from None
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise damaged(path, error) from None
    except (ValueError, OverflowError):
        raise damaged(path, "a name or a time in it is impossible") from None
    return manifest.made_at


def damaged(path: Path | str, cause: object) -> Refusal:
    return Refusal(
        f"{path} is not a whole Countersign backup ({cause}). Nothing was changed. "
        "Name a file that `countersign backup` made.",
        code="backup_damaged",
    )


def account_files(home: Path) -> Iterator[Path]:
    for folder in FOLDERS:
        for path in sorted((home / folder).rglob("*")):
            if path.is_file() and not path.name.startswith(".draft-"):
                yield path


def account_folders(home: Path) -> Iterator[Path]:
    """An empty one counts too: it is a calendar or a mail folder that the owner has made."""
    return (path for top in FOLDERS for path in sorted((home / top).rglob("*")) if path.is_dir())


def _read_manifest(file: Path, path: Path) -> _Manifest:
    manifest = _Manifest.model_validate_json(file.read_bytes())
    if manifest.format > FORMAT:
        raise Refusal(
            f"{path} was made by a newer Countersign. Upgrade Countersign to restore it.",
            code="backup_too_new",
        )
    return manifest


def _entry(name: str, size: int, changed: float, mode: int = 0) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime, entry.mode = size, changed, _private(mode)
    return entry


def _private(mode: int) -> int:
    """A program of the team's stays one."""
    return 0o600 | mode & stat.S_IXUSR


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> Path | None:
    top, *below = PurePosixPath(member.name).parts or ("",)
    if member.isdir():
        if top in FOLDERS and ".." not in below:
            folder.joinpath(top, *below).mkdir(parents=True, exist_ok=True)
        return None
    ours = top in ((SKILLS, FILES, *FOLDERS) if below else (LEDGER, *_TEXTS)) and ".." not in below
    if not (ours and member.isfile() and (content := tar.extractfile(member))):
        raise tarfile.TarError(f"it holds {member.name[:200]!r}")
    if top in _TEXTS and member.size > MAX_TEXT_BYTES:
        raise tarfile.TarError(f"its {top} has {member.size:,} bytes")
    # Each file is copied once more when it is put in place.
    if 2 * member.size > shutil.disk_usage(folder).free:
        raise OSError(f"there is no room for {member.name[:200]!r}, of {member.size:,} bytes")
    path = folder.joinpath(top, *below)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(_private(member.mode))
    os.utime(path, (member.mtime, member.mtime))  # sent mail is listed in this order
    return path
