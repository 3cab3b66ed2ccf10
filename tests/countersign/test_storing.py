import json

from tests.support.databases import database  # noqa: F401
from tests.support.rig import MAIL


def test_backup_restore_and_history_beside_a_running_server(installation, smtp):
    installation.start()
    run = installation.run
    action = installation.proposal(MAIL)
    backup = json.loads(run("backup", "--json").stdout)["path"]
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
