"""Making and restoring backups, while Countersign runs. Either database restores into either."""

import filecmp
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from assistant.access import delegates, tokens
from assistant.backups import archive
from assistant.errors import Conflict, Refusal
from assistant.files import create_once, creating
from assistant.ledger import bulletins, copying
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.migrations import migrate, schema
from assistant.ledger.records import Action, Actor, new_id
from assistant.service import Service
from assistant.service.restore import dropped_by, restore

_SCRATCH = ".countersign-scratch-"

# The settings, the team and the skills are known only to the commands. One of these fills a folder
# with them. The other is shown them unpacked, and returns what puts them in place and reports.
Gather = Callable[[Path], None]
Prepare = Callable[[Path], Callable[[], list[str]]]


class Checkpoints(Protocol):
    def set_up(self, ledger: Ledger) -> None: ...

    def replace_all(self, source: Transaction, target: Transaction) -> None: ...


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    replaced: Path  # a backup of the state before
    to_decide: int
    dropped: list[Action]  # open or in the queue, and newer than the backup
    notes: list[str]  # on what did not come back


@dataclass(frozen=True)
class Backups:
    ledger: Ledger
    home: Path
    checkpoints: Callable[[], Checkpoints]  # a function, since LangGraph is slow to import

    def make(
        self,
        path: Path | None = None,
        label: str = "countersign",
        files: bool = True,
        gather: Gather = lambda folder: None,
    ) -> Path:
        """Returns the backup's path. Without `files`, the local account is left out."""
        made_at = self.ledger.clock()
        name = f"{label}-{made_at:%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}.tar.gz"
        with _explaining("The backup"):
            if path is None:
                path = self.home / "backups"
                path.mkdir(exist_ok=True)
            path = path / name if path.is_dir() else path
            if path.exists():
                raise Refusal(
                    f"{path} exists, and a backup replaces nothing. Name a new file.",
                    code="file_exists",
                )
            # Beside the backup, because a full disk in the home is a good reason to make one.
            with _scratch(path.parent) as scratch:
                # The ledger goes first, so every effect that it records is among the files.
                self._snapshot(scratch / archive.LEDGER)
                (own := scratch / "own").mkdir()
                gather(own)
                held = {archive.LEDGER: scratch / archive.LEDGER}
                held |= _by_name(filter(Path.is_file, sorted(own.rglob("*"))), own)
                if files:
                    held |= _by_name(archive.account_folders(self.home), self.home)
                    held |= _by_name(archive.account_files(self.home), self.home)
                with creating(path) as output:
                    archive.pack(output, made_at, held)
        return path

    def restore(
        self,
        service: Service,
        path: Path,
        by: Actor,
        confirm: Callable[[list[Action]], None] = lambda dropped: None,
        prepare: Prepare = lambda folder: list,
    ) -> Restored:
        """`confirm` is shown the open actions that would be dropped, and may raise."""
        with (
            _explaining("The restore"),
            _scratch(self.home) as scratch,
            closing(Ledger(Sqlite(scratch / archive.LEDGER, f"in {path}"))) as saved,
        ):
            made_at = archive.unpack(path, scratch)
            _make_current(saved, path)
            for ledger in (saved, self.ledger):
                self.checkpoints().set_up(ledger)
            put_in_place = prepare(scratch)
            with saved.read() as source:
                confirm(dropped_by(service, source))
                kept = self._add_missing_files(scratch)
                done = self._replace(service, source, made_at, by)
            # Only now, so that no approval from before is carried out on the backup's accounts.
            with _explaining("Restoring the settings", "The ledger was restored"):
                done.notes.extend([*put_in_place(), *kept])
        if done.notes:
            with service.write() as tx:
                title, text = "Not everything came back from the backup", "\n\n".join(done.notes)
                bulletins.post(tx, new_id("restore"), title, text, "/settings")
        return done

    @retry(retry=retry_if_exception_type(Conflict), stop=stop_after_attempt(5), reraise=True)
    def _replace(
        self, service: Service, source: Transaction, made_at: datetime, by: Actor
    ) -> Restored:
        with self.ledger.read() as tx:
            saved_up_to = tx.history.last_seq()
        dropped = dropped_by(service, source)
        replaced = self.make(label="before-restore", files=False)

        def replace(tx: Transaction) -> None:
            # A change made since `replaced` was saved would be lost, so the restore starts again.
            if tx.history.last_seq() != saved_up_to:
                replaced.unlink()
                raise Conflict(
                    "Countersign is too busy to be restored. Wait, or stop it first.",
                    code="too_busy",
                )
            copying.restore_rows(source, tx)
            self.checkpoints().replace_all(source, tx)

        to_decide, notes = restore(service, source, made_at, replace, by)
        return Restored(made_at, replaced, to_decide, dropped, notes)

    def _snapshot(self, path: Path) -> None:
        if isinstance(self.ledger.backend, Sqlite):
            with self.ledger.explaining():
                self.ledger.backend.copy_to(path)
        else:
            with closing(Ledger(Sqlite(path))) as copy, self.ledger.read() as source:
                migrate(copy, target=schema(source))
                self.checkpoints().set_up(copy)
                with copy.write() as target:
                    copying.save_rows(source, target)
                    self.checkpoints().replace_all(source, target)
        with closing(Ledger(Sqlite(path))) as copy, copy.write() as tx:
            copying.erase_unsaved(tx)
            tokens.disarm(tx)
            delegates.disarm(tx)

    def _add_missing_files(self, saved: Path) -> list[str]:
        """An event or a mail that came after the backup did happen, so no file is replaced.

        Returns a note on those that differ.
        """
        present = {_identity(path, self.home): path for path in archive.account_files(self.home)}
        for name in _by_name(archive.account_folders(saved), saved):
            (self.home / name).mkdir(parents=True, exist_ok=True)
        differing = []
        for name, path in _by_name(archive.account_files(saved), saved).items():
            if ours := present.get(_identity(path, saved)):
                with suppress(FileNotFoundError):  # it has just been moved
                    differing += [] if filecmp.cmp(ours, path) else [name]
            else:
                target = self.home / name
                target.parent.mkdir(parents=True, exist_ok=True)
                create_once(target, path.read_bytes())
                os.utime(target, (path.stat().st_mtime,) * 2)
        named = ", ".join(differing[:5]) + (
            f" and {len(differing) - 5:,} more" * (len(differing) > 5)
        )
        return [f"Kept as they are here, though the backup's differ: {named}."] if differing else []


def _by_name(paths: Iterable[Path], folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in paths}


def _make_current(saved: Ledger, path: Path) -> None:
    with saved.read() as source:
        known = schema(source) is not None
    if known:
        migrate(saved)
    with saved.read() as source:
        if not copying.is_whole(source):
            raise Refusal(
                f"{path} holds no whole ledger. Nothing was changed. Name another.",
                code="backup_damaged",
            )


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A temporary folder. Those that a killed process has left are removed after a day."""
    for left in parent.glob(f"{_SCRATCH}*"):
        with suppress(FileNotFoundError):
            if time.time() - left.stat().st_mtime > timedelta(days=1).total_seconds():
                shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_SCRATCH) as folder:
        yield Path(folder)


@contextmanager
def _explaining(job: str, state: str = "The ledger was not changed") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"{job} failed ({error}). {state}. Check the path and the free space, then try again.",
            code="file_error",
        ) from None


def _identity(path: Path, home: Path) -> str:
    """A mail keeps its name when it is moved or flagged, except for the flags at its end."""
    inside = path.relative_to(home)
    is_mail = inside.parts[0] == "mail" and path.parent.name in ("cur", "new")
    return path.name.partition(":2,")[0] if is_mail else str(inside)
