"""Making and restoring backups, while Countersign runs. Either database restores into either."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from assistant.backups import archive
from assistant.errors import Conflict, Refusal
from assistant.files import create_once, creating
from assistant.ledger import copying
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.migrations import migrate, schema
from assistant.ledger.records import Action, Actor
from assistant.service import Service
from assistant.service.restore import dropped_by, restore

_SCRATCH = ".countersign-scratch-"


class Checkpoints(Protocol):
    def set_up(self, ledger: Ledger) -> None: ...

    def replace_all(self, source: Transaction, target: Transaction) -> None: ...


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    replaced: Path  # a backup of the state before
    to_decide: int
    dropped: list[Action]  # open, and newer than the backup


@dataclass(frozen=True)
class Backups:
    ledger: Ledger
    home: Path
    checkpoints: Callable[[], Checkpoints]  # a function, since LangGraph is slow to import

    def make(
        self, path: Path | None = None, label: str = "countersign", files: bool = True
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
                with creating(path) as output:
                    home = self.home if files else None
                    archive.pack(output, made_at, scratch / archive.LEDGER, home)
        return path

    def restore(
        self,
        service: Service,
        path: Path,
        by: Actor,
        confirm: Callable[[list[Action]], None] = lambda dropped: None,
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
            with saved.read() as source:
                confirm(dropped_by(service, source))
                self._add_missing_files(scratch)
                return self._replace(service, source, made_at, by)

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
            self._copy(source, tx)

        return Restored(made_at, replaced, restore(service, made_at, replace, by), dropped)

    def _snapshot(self, path: Path) -> None:
        if isinstance(self.ledger.backend, Sqlite):
            with self.ledger.explaining():
                self.ledger.backend.copy_to(path)
            return
        with closing(Ledger(Sqlite(path))) as copy, self.ledger.read() as source:
            migrate(copy, target=schema(source))
            self.checkpoints().set_up(copy)
            with copy.write() as target:
                self._copy(source, target)

    def _copy(self, source: Transaction, target: Transaction) -> None:
        copying.replace_rows(source, target)
        self.checkpoints().replace_all(source, target)

    def _add_missing_files(self, saved: Path) -> None:
        """An event or a mail that came after the backup did happen, so no file is replaced."""
        present = {_identity(path, self.home) for path in archive.account_files(self.home)}
        for path in archive.account_files(saved):
            if _identity(path, saved) not in present:
                target = self.home / path.relative_to(saved)
                target.parent.mkdir(parents=True, exist_ok=True)
                create_once(target, path.read_bytes())
                os.utime(target, (path.stat().st_mtime,) * 2)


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
def _explaining(job: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"{job} failed ({error}). The ledger was not changed. Check the path and the "
            "free space, then try again.",
            code="file_error",
        ) from None


def _identity(path: Path, home: Path) -> str:
    """A mail keeps its name when it is moved or flagged, except for the flags at its end."""
    inside = path.relative_to(home)
    is_mail = inside.parts[0] == "mail" and path.parent.name in ("cur", "new")
    return path.name.partition(":2,")[0] if is_mail else str(inside)
