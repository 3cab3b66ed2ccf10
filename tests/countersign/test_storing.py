import json

import pytest

from tests.support.databases import database  # noqa: F401
from tests.support.rig import MAIL

sqlite_only = pytest.mark.parametrize("database", [{}], ids=["sqlite"])


def test_backup_restore_and_history_beside_a_running_server(installation, smtp):
    installation.start()
    run = installation.run
    action = installation.proposal(MAIL)
    made = json.loads(run("backup", "--json").stdout)
    # It would name whatever a running Countersign keeps in the data folder and no backup knows of.
    assert [note for note in made["notes"] if "is not in the backup" in note] == []
    backup = made["path"]
    installation.decide(action, "approve")
    installation.until({"id": action["request_id"]}, "done")

    assert run("restore", backup, typed="n\n").returncode == 1
    assert installation.action(action)["status"] == "done"
    assert "Actions waiting for you: 1" in run("restore", backup, "--yes").stdout
    restored = installation.action(action)
    assert [warning["code"] for warning in restored["warnings"]] == ["maybe_done"]
    last = json.loads(run("history").stdout.splitlines()[-1])
    assert (last["event"], last["via"]) == ("action.pending", "restore")

    installation.decide(restored, "reject")
    assert (
        "may have been carried out"
        in installation.until({"id": action["request_id"]}, "done")["answer"]
    )
    assert (len(smtp.mails), installation.api.get(f"{installation.url}/readyz").status_code) == (
        1,
        200,
    )


@sqlite_only
def test_the_ledger_left_behind_by_a_move_to_postgresql_is_refused(installation, postgres):
    backup, on_sqlite = installation.run("backup").stdout.strip(), dict(installation.env)
    installation.configure(**postgres.new_database())
    assert installation.run("restore", backup, "--yes").returncode == 0
    installation.env = on_sqlite
    assert "has moved to PostgreSQL" in installation.run("worker").stderr


@sqlite_only
def test_a_damaged_database_and_a_missing_folder_are_refused_with_the_way_out(installation):
    backup = installation.run("backup").stdout.strip()
    assert "There is no folder safe/" in installation.run("backup", "safe/").stderr
    for path in installation.home.glob("countersign.db*"):
        path.write_bytes(b"garbage" * 1000)
    assert "move countersign.db*" in installation.run("restore", backup, "--yes").stderr
    for path in installation.home.glob("countersign.db*"):
        path.unlink()
    assert installation.run("restore", backup, "--yes").returncode == 0
