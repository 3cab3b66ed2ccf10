import json

import pytest
from typer.testing import CliRunner

from assistant.errors import Invalid
from assistant.ledger.records import Actor
from assistant.service.decisions.decide import Decision, decide
from assistant.service.reading import queries
from assistant.service.requests.advance import advance
from assistant.service.requests.submit import submit
from countersign.cli import app
from countersign.cli.terminal import open_app
from tests.support.rig import MAIL


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_delegates_are_added_listed_and_revoked():
    options = "--decide mail --decide calendar --until 2999-01-01 --notify json://127.0.0.1/hunter2"
    made, access = json.loads(run(f"delegates add 'Pat Lee' {options} --json")), open_app().access
    assert list(made) == ["name", "link", "token"]
    assert access.identify(made["token"], "127.0.0.1").name == "Pat Lee"
    newer = json.loads(run("delegates link 'pat lee' --json"))
    holders = [access.whose_code(it["link"].partition("code=")[2]) for it in (made, newer)]
    assert [it and it.name for it in holders] == [None, "Pat Lee"]
    assert run("delegates list") == (
        "Pat Lee (active): calendar and mail cards, until Tuesday 1 January 2999; "
        "gets notifications\n"
    )
    assert "hunter2" not in run("delegates list --json")
    with pytest.raises(Invalid, match="is taken"):
        run("delegates add 'PAT LEE' --decide mail")

    assert run("delegates revoke 'Pat Lee'") == run("delegates revoke 'Pat Lee'")
    assert access.identify(made["token"], "127.0.0.1") is None


def test_cards_and_the_history_name_the_delegate(monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_EMAIL", "me@example.org")
    run("delegates add Pat --decide mail")
    opened, pat = open_app(), Actor("Pat", "page")
    request = submit(service := opened.service, MAIL, pat)
    advance(service, opened.runner(), request.thread_id)
    [card] = queries.request(service, request.id).actions
    decide(service, card.id, Decision("edit", 1, {"body": "Bye"}), pat)
    last = json.loads(run("history").splitlines()[-1])
    assert (last["event"], last["by"], last["via"]) == ("action.approved", "Pat", "page")
    assert "Approvals that are back with you: 1" in run("delegates revoke Pat")
    assert "  Asked by: Pat\n  Edited by: Pat\n" in run("pending")
