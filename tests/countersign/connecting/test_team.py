"""What the doctor says of team.toml."""

import pytest

from tests.support.model_server import Http, call
from tests.support.toolbox import _notes, engine, notes  # noqa: F401

LISTING = [call("list_events", start="2030-01-07", end="2030-01-09"), "One event."]


@pytest.fixture
def doctor(setup, home, model, monkeypatch):
    """Each verdict on the team, with its words."""

    def examine(team, *answers):
        (home / "team.toml").write_text(team)
        model.script(calendar=answers)
        if answers:
            monkeypatch.setenv("COUNTERSIGN_MODEL", "m")
            monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        return [(check.ok, check.detail) for check in setup.doctor()[6:]]

    return examine


def test_a_file_that_would_stop_the_start_fails(doctor):
    [(ok, detail)] = doctor('[agents.manage_email]\ntools = ["sned_email"]')
    assert (ok, "agents.manage_email.tools" in detail) == (False, True)


def test_basic_mode_is_said_to_use_none_of_it(doctor, model):
    [(_, detail)] = doctor(f'[models.local]\nmodel = "small"\nbase_url = "{model.url}"')
    assert "uses none of it" in detail


@pytest.mark.parametrize(
    ("team", "answers", "ok", "words"),
    [
        ('[models.spare]\nmodel = "small"', LISTING, True, "small called a tool"),
        ('[agents.manage_email]\nmodel = "locl"', [Http(404)], False, "locl, on the default"),
        ('[models.default]\nfallbacks = ["old"]', [Http(500)], False, "model old is failing"),
        ('[models.spare]\nmodel = "small"\napi_key_env = "NO_KEY"', [], False, "NO_KEY is not set"),
    ],
)
def test_each_model_that_it_names_is_called_once(doctor, team, answers, ok, words):
    _, (passed, detail) = doctor(team, *LISTING, *answers)
    assert (passed, words in detail) == (ok, True)


def test_each_server_has_a_verdict_of_its_own(doctor, notes, engine):
    tables = notes.table("good") + notes.table("bad", 'read_only = ["look_upp"]') + engine.table()
    _, good, bad, search = doctor(tables, *LISTING)
    assert (good[0], bad[0], "no tool 'look_upp'" in bad[1]) == (True, False, True)
    assert ("not tried" in search[1], engine.received, notes.calls) == (True, [], [])
