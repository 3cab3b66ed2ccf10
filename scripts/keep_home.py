"""Keep a data folder and a backup of it, which every later release must open and finish.

Run `python -m scripts.keep_home` before a release that changes the schema, and commit the result.
"""

import tarfile
import tempfile
from pathlib import Path

from assistant.ledger.migrations import schema
from tests.support.rig import EVENT, MAIL, MAIN_JOB, Clock, Rig

KEPT = Path(__file__).parents[1] / "tests" / "releases"
SETTINGS = 'email = "me@example.org"\ntimezone = "Europe/Berlin"\nundo_seconds = 0\n'


def fill(rig: Rig) -> None:
    (rig.home / "config.toml").write_text(SETTINGS)
    rig.decide(rig.proposal(EVENT), "approve")
    rig.decide(rig.proposal(MAIL), "edit", args={"subject": "Hello again"})
    rig.ask(MAIN_JOB)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(Path(scratch) / "home", Clock(), token=None)
        fill(rig)
        with rig.ledger.read() as tx:
            folder = KEPT / str(schema(tx))
        folder.mkdir(exist_ok=True)
        (folder / "backup.tar.gz").unlink(missing_ok=True)
        rig.app.backups.make(folder / "backup.tar.gz")
        rig.ledger.close()
        (rig.home / "token").write_text("a-token-for-tests\n")
        with tarfile.open(folder / "home.tar.gz", "w:gz") as tar:
            tar.add(rig.home, "home", filter=anonymous)


if __name__ == "__main__":
    main()
