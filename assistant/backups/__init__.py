"""Making and restoring backups, while Countersign runs. Either database restores into either."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from assistant.backups import archive
from assistant.errors import Refusal
from assistant.files import create_once, creating
from assistant.ledger import copying
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.migrations import migrate, schema
from assistant.ledger.records import Actor
from assistant.service import Service
from assistant.service.restore import restore


class Checkpoints(Protocol):
    def set_up(self, ledger: Ledger) -> None: ...

    def replace_all(self, source: Transaction, target: Transaction) -> None: ...


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    replaced: Path  # a backup of the state before
    to_decide: int


@dataclass(frozen=True)
class Backups:
    ledger: Ledger
    home: Path
    checkpoints: Callable[[], Checkpoints]  # slow to import, and not always needed

    def make(self, path: Path | None = None, label: str = "countersign") -> Path:
        made_at = self.ledger.clock()
        name = f"{label}-{made_at:%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}.tar.gz"
        with self._scratch("The backup") as scratch:
            if path is None:
                path = self.home / "backups"
                path.mkdir(exist_ok=True)
            path = path / name if path.is_dir() else path
            if path.exists():
                raise Refusal(f"{path} exists, and a backup replaces nothing. Name a new file.")
            # The ledger goes first, so every effect that it records is among the files.
            self._snapshot(scratch / archive.LEDGER)
            with creating(path) as output:
                archive.pack(output, made_at, scratch / archive.LEDGER, self.home)
        return path

    def restore(self, service: Service, path: Path, by: Actor) -> Restored:
        with (
            self._scratch("The restore") as scratch,
            closing(Ledger(Sqlite(scratch / archive.LEDGER, f"in {path}"))) as saved,
        ):
            made_at = archive.unpack(path, scratch)
            with saved.read() as source:
                if schema(source) is None:
                    raise Refusal(f"{path} holds no ledger. Nothing was changed. Name another.")
            migrate(saved)
            for ledger in (saved, self.ledger):
                self.checkpoints().set_up(ledger)
            replaced = self.make(label="before-restore")
            self._add_missing_files(scratch)
            with saved.read() as source:
                to_decide = restore(service, made_at, lambda tx: self._copy(source, tx), by)
        return Restored(made_at, replaced, to_decide)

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

    @contextmanager
    def _scratch(self, job: str) -> Iterator[Path]:
        try:
            with tempfile.TemporaryDirectory(dir=self.home, prefix=".scratch-") as folder:
                yield Path(folder)
        except OSError as error:
            raise Refusal(
                f"{job} failed ({error}). The ledger was not changed. Check the path and the "
                "free space, then try again."
            ) from None


def _identity(path: Path, home: Path) -> str:
    """A Maildir keeps a mail's flags at the end of its name."""
    return str(path.relative_to(home)).partition(":2,")[0]
