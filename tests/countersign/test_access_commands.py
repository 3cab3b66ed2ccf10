import json

from typer.testing import CliRunner

from countersign.cli import app


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_tokens_and_rules_are_made_listed_and_revoked():
    secret = run("tokens add script").strip()
    made = json.loads(run("tokens add monitor --scope metrics --json"))
    assert (secret[:4], made["token"][:4], made["scopes"]) == ("cst_", "cst_", ["metrics"])
    run("rules add mail Team --address example.com --token script --until 2999-01-01 --daily-cap 3")
    run("rules add block Never --tool forward_email")
    assert "Approves mail that goes only to anyone at example.com" in run("rules list")

    assert run("tokens revoke script") == run("tokens revoke script")
    assert run("tokens list") == "monitor (active): metrics\nscript (revoked): submit\n"
    listed = json.loads(run("rules list --json"))["items"]
    assert [(each["name"], each["status"], each["token"]) for each in listed] == [
        ("Never", "active", None),
        ("Team", "revoked", "script"),
    ]
    assert json.loads(run("rules revoke Never --json"))["status"] == "revoked"
