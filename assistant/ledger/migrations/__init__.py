"""The one chain of migrations, for every table that Countersign owns."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock

from assistant.errors import Refusal
from assistant.ledger.database import Ledger


def migrate(ledger: Ledger) -> None:
    """Bring the database up to date. Any number of processes may start at once."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    with FileLock(f"{ledger.path}.lock"), ledger.write() as tx:
        current = MigrationContext.configure(tx.connection).get_current_revision()
        if current == scripts.get_current_head():
            return
        if current and current not in {script.revision for script in scripts.walk_revisions()}:
            raise Refusal(
                f"{ledger.path} was written by a newer Countersign (schema {current}). "
                "Upgrade Countersign to open it."
            )
        config.attributes["connection"] = tx.connection
        command.upgrade(config, "head")
