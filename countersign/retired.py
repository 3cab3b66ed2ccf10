"""After a move to PostgreSQL, the SQLite ledger holds approvals that were carried out there."""

from pathlib import Path

from assistant.errors import Refusal
from assistant.files import create_once

_MARK = "moved-to-postgresql"


def retire_sqlite(home: Path) -> None:
    create_once(home / _MARK, b"While this file is here, SQLite is not used.\n")


def refuse_if_retired(home: Path) -> None:
    if (home / _MARK).exists():
        raise Refusal(
            f"The ledger of {home} has moved to PostgreSQL. Set COUNTERSIGN_DATABASE_URL. To go "
            f"back to SQLite, remove {_MARK} and countersign.db* there, and restore a backup."
        )
