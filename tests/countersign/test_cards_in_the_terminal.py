"""The terminal with cards that are neither mail nor events."""

import pytest
from typer.testing import CliRunner

from assistant.service.reading import health
from countersign.cli import app, ask
from countersign.cli.terminal import card
from tests.support.model_server import call
from tests.support.preferences import remember
from tests.support.scripts import TO_EMAIL, mail
from tests.support.toolbox import _notes, equipped, notes, script  # noqa: F401


@pytest.fixture
def propose(equipped, notes, model):
    def one(tool, **args):
        script(model, call(f"notes__{tool}", **args), finishes=False)
        rig = equipped(["notes.*"], notes.table("notes"))
        return rig, rig.proposal("See to it")

    return one


def test_a_program_keeps_its_lines(propose):
    rig, action = propose("run_code", code="if tidy:  # harmless\n    wipe()")
    assert "  code:\n  | if tidy:  # harmless\n  |     wipe()" in card(rig.service, action)


def test_editing_a_call_shows_what_each_field_takes_and_no_escape_sequence(propose):
    rig, action = propose("save", message="Hi\x1b]0;title\x07")
    result = CliRunner().invoke(app, ["edit", action.id], "\ntask\n2\n\n\ny\n")
    assert "\x1b" not in result.output
    assert "type (note, task)" in result.output
    assert "As JSON." in result.output
    args = {"message": "Hi\x1b]0;title\x07", "type": "task", "copies": 2}
    assert rig.action(action).effect.args == args


def test_ask_waits_for_the_answer_when_only_a_preference_is_left(scripted, model, monkeypatch):
    model.script(supervisor=[[remember("Sign as Sam"), TO_EMAIL], "All sent."], email=[mail(), "."])
    answers, plan = [], {"remember": "later", "send_email": "approve"}
    monkeypatch.setattr(ask, "open_app", lambda: scripted.app)
    # The worker takes its turn whenever the command looks for it.
    monkeypatch.setattr(health, "worker_is_alive", lambda _: scripted.work() or True)
    monkeypatch.setattr(ask.typer, "prompt", lambda _: answers.pop())
    monkeypatch.setattr(ask, "card", lambda _, action: answers.append(plan[action.tool]) or "")
    assert "All sent." in CliRunner().invoke(app, ["ask", "Tell Bob, and sign as Sam"]).output
