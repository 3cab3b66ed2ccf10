import json

from typer.testing import CliRunner

from countersign.cli import app


def run(line):
    return CliRunner().invoke(app, f"routines {line}", catch_exceptions=False).stdout


def test_a_routine_is_made_listed_paused_run_edited_and_deleted():
    made = json.loads(run("add 'Brief me' --at 2099-03-02T07:00 --json"))
    assert "Brief me\n  Once, on Monday 2 March 2099, 07:00\n  Next: Mon 2099-03-02" in run("list")
    assert "(paused)" in run(f"pause {made['id']}")
    assert json.loads(run(f"resume {made['id']} --json")) == made
    assert json.loads(run(f"run {made['id']} --json"))["status"] == "queued"
    edited = json.loads(run(f"edit {made['id']} --cron '0 8 * * *' --json"))
    assert (edited["id"], edited["text"], edited["at"]) == (made["id"], "Brief me", None)
    assert "Agenda\n  At 08:00 every day" in run(f"edit {made['id']} --text Agenda")
    assert CliRunner().invoke(app, f"routines edit {made['id']}").exit_code == 2
    run(f"delete {made['id']}")
    assert json.loads(run("list --json")) == {"items": [], "next": None}
