"""The one chain of migrations, for every table that Countersign owns."""

from collections.abc import Callable
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from assistant.errors import Refusal
from assistant.ledger.database import Ledger, Transaction

SCRIPTS = Path(__file__).parent
# Development builds wrote these schemas before the first release. No migration leads on from them.
_NEVER_RELEASED = {"0001", "0002", "0003"}


class TooNew(Refusal):
    """A later release has migrated the database."""

    code = "schema_too_new"


def schema(tx: Transaction) -> str | None:
    """The last migration that has run, or None in an empty database."""
    return MigrationContext.configure(tx.connection).get_current_revision()


def migrate(
    ledger: Ledger, back_up: Callable[[], object] | None = None, target: str | None = None
) -> None:
    """Bring the database up to date, wholly or not at all. Many processes may start at once."""
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    target = target or scripts.get_current_head()

    def current() -> str | None:
        with ledger.read() as tx:
            found = schema(tx)
        if found in _NEVER_RELEASED:
            raise Refusal(
                f"The database {ledger.backend.name} was written by a development build from "
                f"before the first release (schema {found}). Open it once with the first release, "
                "which upgrades it to schema 0004, or start with an empty database.",
                code="schema_never_released",
            )
        if found and found not in {script.revision for script in scripts.walk_revisions()}:
            raise TooNew(
                f"The database {ledger.backend.name} was written by a newer Countersign "
                f"(schema {found}). Upgrade Countersign to open it."
            )
        return found

    if current() == target:
        return
    with ledger.explaining(), ledger.backend.exclusive():
        if (found := current()) == target:
            return
        if found and back_up:
            back_up()
        with ledger.write() as tx:
            config.attributes["connection"] = tx.connection
            command.upgrade(config, str(target))
