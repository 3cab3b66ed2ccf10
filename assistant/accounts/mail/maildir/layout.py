"""Where Maildir++ keeps folders, messages and their flags."""

import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

from imapclient import imap_utf7

from assistant.accounts.mail import Flag, Folder
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.folders import INBOX, with_roles

SHELVES = ("new", "cur")  # in the order in which mail passes through them


def directories(root: Path) -> dict[Folder, str]:
    """Each folder, with its directory under the root."""
    found = {INBOX.name: "."}
    for path in sorted(root.glob(".*")):
        if any((path / shelf).is_dir() for shelf in SHELVES):
            name = folder_name(path.name)
            found[name if name not in found else f"{name} ({len(found)})"] = path.name
    return {folder: found[folder.name] for folder in with_roles(found, {"inbox": INBOX.name})}


def make(root: Path, folder: Folder) -> Path:
    """The folder's directory, complete."""
    name = imap_utf7.encode(folder.name.replace("/", ".")).decode()
    directory = root / directories(root).get(folder, f".{name}")
    for each in (root, directory):
        for path in (each, *(each / part for part in ("tmp", *SHELVES))):
            if not path.is_dir():
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def listing(shelf: Path) -> set[bytes]:
    try:
        return {name for name in os.listdir(bytes(shelf)) if name[:1] != b"."}  # noqa: PTH208
    except FileNotFoundError:
        return set()


def stamp(shelf: Path) -> str | None:
    """Changes when a file comes, goes or is renamed. None if it is too fresh to rely on."""
    try:
        status = shelf.stat()
    except FileNotFoundError:
        return "missing"
    # A second change within one tick of the file system's clock would leave the same time.
    tick = 0.05 if status.st_ctime_ns % 10**9 else 2
    if abs(time.time() - status.st_ctime) < tick:
        return None
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


def flags(name: bytes) -> bytes:
    return name.partition(b":2,")[2]


def unique_part(name: bytes) -> bytes:
    """What stays of a file's name when it is flagged or moved."""
    return name.partition(b":2,")[0]


def move(path: Path, directory: Path) -> None:
    rename(path, directory / path.parent.name / path.name)


def marked(path: Path, changes: Mapping[Flag, bool]) -> Path:
    """Where the file belongs with these changes. Letters that other programs have set stay."""
    unique, _, letters = path.name.partition(":2,")
    kept = {letter for letter in letters if letter not in changes}
    wanted = sorted(kept | {flag.value for flag, on in changes.items() if on})
    if wanted == sorted(letters):
        return path
    return path.parent.parent / "cur" / f"{unique}:2,{''.join(wanted)}"


def rename(path: Path, target: Path) -> None:
    """It replaces no other file."""
    if target.exists():
        target = target.with_name(f"{secrets.token_hex(4)}.{target.name}")
    path.rename(target)


def folder_name(directory: str) -> str:
    name = directory[1:]
    try:
        name = imap_utf7.decode(name.encode("ascii"))
    except ValueError:  # some programs write the name as it is
        name = os.fsencode(name).decode(errors="replace")
    return clean(name).replace(".", "/")
