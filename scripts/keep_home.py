"""Keep what this release stores, which every later release must open and finish.

Run `python -m scripts.keep_home` on the commit of a release, and commit the new folder under
tests/releases/. It needs Linux, and PostgreSQL's programs. The RuntimeError that it logs is one of
the scenario's faults.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest.mock import patch

from assistant.ledger.migrations import schema
from countersign.backups.gathering import Gathering
from countersign.sources import read_sources
from tests.releases import scenario
from tests.releases.stage import staged
from tests.support.postgres_server import PostgresServer
from tests.support.rig import Clock
from tests.support.variables import READ_BY_US

KEPT = Path(__file__).parents[1] / "tests" / "releases"
# Triage stores the mailbox's path. This one leads to the working folder, and names no machine.
HOME = Path("/proc/self/cwd/home")


def keep(folder: Path, database: dict[str, str], home: Path = HOME) -> str:
    """Play the scenario, and write a home, a backup and what they hold. Returns the schema."""
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        scenario.set_up(home)
        with staged(home, clock := Clock(), **database) as stage:
            played = scenario.Scenario(stage)
            played.play()
            stage.model.check()
            with patch.dict(os.environ, COUNTERSIGN_HOME=str(home)):
                gather = Gathering(read_sources(), stage.rig.app.team)
            stage.rig.app.backups.make(folder / "backup.tar.gz", gather=gather)
            facts = {
                "stopped_at": clock().isoformat(),
                "cards": played.cards,
                "token": played.token,
                "message_ids": {each["Subject"]: each["Message-ID"] for each in stage.smtp.mails},
                "contents": stage.contents(),
                "rows": stage.rows(),
            }
            with stage.rig.ledger.read() as tx:
                version = str(schema(tx))
        (folder / "facts.json.gz").write_bytes(gzip.compress(json.dumps(facts, indent=1).encode()))
        with tarfile.open(folder / "home.tar.gz", "w:gz") as tar:
            tar.add(home, "home", filter=anonymous)
    return version


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def dump(url: str) -> bytes:
    """Plain statements, without the settings and psql commands that only some versions know."""
    command = ["pg_dump", "--no-owner", "--rows-per-insert=1000", "--username=admin"]
    url = url.replace("//countersign@", "//")
    script = subprocess.run([*command, url], check=True, stdout=subprocess.PIPE).stdout
    return re.sub(rb"(?m)^(SET \w+ = .*;|\\(un)?restrict \w+)\n", b"", script)


def main() -> None:
    for name in [name for name in os.environ if name.upper().startswith(READ_BY_US)]:
        del os.environ[name]
    os.environ["COUNTERSIGN_HOME"] = str(HOME)
    with tempfile.TemporaryDirectory() as scratch, closing(PostgresServer()) as postgres:
        made = Path(scratch) / "made"
        target = KEPT / keep(made / "sqlite", {})
        if target.exists():
            sys.exit(f"{target} exists. If that schema was never released, delete the folder.")
        database = postgres.new_database()
        keep(made / "postgresql", database)
        script = gzip.compress(dump(database["database_url"]))
        (made / "postgresql/database.sql.gz").write_bytes(script)
        shutil.move(made, target)
    print(target)


if __name__ == "__main__":
    main()
