"""The presets of the model providers, and their lists of models."""

import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assistant.errors import Refusal
from assistant.team.providers import Provider
from countersign.cli import app
from countersign.connecting import model_answers, model_lists
from countersign.sources import load_settings, read_sources
from tests.support.providers import (
    PROVIDERS,
    ChatCompletions,
    Claude,
    Gemini,
    Ollama,
    Responses,
    serve,  # noqa: F401
    stand_in,
)
from tests.support.rig import at_fault

HOSTED = (Responses, Claude, Gemini)


@pytest.fixture
def start(serve, monkeypatch):
    """A stand-in, with the answers that lead to it in the order in which they are asked."""

    def one(kind):
        server = serve(kind)
        variables = server.provider.server
        server.answers = {}
        if kind in HOSTED:
            monkeypatch.setenv(variables.url_variable, server.url)
        else:
            server.answers[variables.url_variable.lower()] = server.url
        if variables.key_variable:
            server.answers["password"] = server.key
        return server

    return one


@pytest.fixture
def use(connect):
    def saved(server):
        outcome = connect(server.provider, model=server.model, **server.answers)
        assert outcome.saved, outcome.checks

    return saved


@pytest.fixture
def listing(setup):
    return lambda server, **more: setup.models(
        setup.presets[server.provider], server.answers | more
    )


def run_setup(server, *typed):
    return CliRunner().invoke(app, ["setup", server.provider], "\n".join([*typed, ""]))


def config(home):
    return tomllib.loads((home / "config.toml").read_text())


def shown_to(server):
    return " ".join(map(str, server.headers))


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_listed_model_is_picked_by_number_and_passes_the_doctor(start, setup, home, kind):
    server = start(kind)
    result = run_setup(server, *server.answers.values(), "3", "2")
    assert result.exit_code == 0, result.output
    assert f"1  {server.models[0]}\n    2  {server.models[1]}\n" in result.output
    assert "Choose one from 1 to 2" in result.output
    assert server.key not in result.output + (home / "config.toml").read_text()
    settings = load_settings()[0]
    assert (settings.provider, settings.model) == (server.provider, server.models[1])
    assert [check for check in setup.doctor() if not check.ok] == []


@pytest.mark.parametrize("kind", [*HOSTED, ChatCompletions])
def test_a_wrong_key_is_said_before_a_model_is_asked_for(start, kind):
    server = start(kind)
    result = run_setup(server, *(server.answers | {"password": "wr0ng"}).values(), server.key, "1")
    assert "! API key: The server refused this key" in result.output
    assert (result.exit_code, "wr0ng" in result.output) == (0, False)


def test_the_key_is_typed_once_though_the_first_model_fails(start):
    server = start(Claude)
    result = run_setup(server, server.key, "unknown", "y", "", "1")
    assert ("FAILED" in result.output, "ANTHROPIC_API_KEY" in result.output) == (True, False)
    assert result.exit_code == 0


def test_a_typed_key_does_not_follow_a_change_of_server(start):
    first, second = start(ChatCompletions), start(ChatCompletions)
    result = run_setup(first, first.url, first.key, "unknown", "y", second.url, "", second.key, "1")
    assert "The server asks for a key" in result.output
    assert (result.exit_code, first.key in shown_to(second)) == (0, False)


@pytest.mark.parametrize(
    ("status", "body", "kept"),
    [
        (404, {}, []),
        (401, {"error": "Missing scopes: api.model.read"}, []),
        (200, "Hello", []),
        (401, {}, [""]),
    ],
)
def test_a_server_that_cannot_list_is_no_obstacle(start, status, body, kept):
    server = start(ChatCompletions)

    def look_up(path, posted):
        if not posted:
            raise stand_in.Refusal(status, body)

    server.look_up = look_up
    result = run_setup(server, server.url, server.key, *kept, server.model)
    assert (result.exit_code, "Type a model's name" in result.output) == (0, True)


def test_an_address_where_nothing_answers_is_asked_for_again(start):
    gone, server = start(Ollama), start(Ollama)
    gone.close()
    result = run_setup(server, gone.url, server.url.removeprefix("http://"), "1")
    assert (result.exit_code, "! Server: The server could not be" in result.output) == (0, True)


def test_only_names_of_models_that_chat_are_listed_and_the_newest_first(start, listing):
    server = start(Responses)
    unfit = ["text-embedding-3-small", "tts-1", "gpt-image-1", "a\x1b[2J", "a\nb", "x" * 201, ""]
    models = [{"id": name, "created": day} for day, name in enumerate(["old", *unfit, "new"])]
    server.look_up = lambda *_: {"data": models}
    assert listing(server).names == ["new", "old"]


@pytest.mark.parametrize(
    ("kind", "onward", "query"),
    [
        (Claude, {"has_more": True, "last_id": "m1"}, "after_id=m1"),
        (Gemini, {"nextPageToken": "more"}, "pageToken=more"),
    ],
)
def test_a_list_is_read_page_by_page_but_not_for_ever(start, listing, kind, onward, query):
    server, paths = start(kind), []

    def endless(http, _body):
        paths.append(http.path)
        http.send(200, {"models": [{"name": f"m{len(paths)}"}], **onward})

    server._serve = endless
    assert len(listing(server).names) == model_lists.MAX_PAGES
    assert (query in paths[0], query in paths[1]) == (False, True)


def test_a_redirect_does_not_take_the_key_along(start, listing):
    other, server = start(Claude), start(Claude)

    def redirect(http, _body):
        http.send_response(307)
        http.send_header("Location", f"{other.url}/v1/models")
        http.send_header("Content-Length", "0")
        http.end_headers()

    server._serve = redirect
    assert ("HTTP 307" in listing(server).note, other.headers) == (True, [])


@pytest.mark.parametrize(("limit", "said"), [("MAX_BYTES", "too long"), ("SECONDS", "no whole")])
def test_a_list_that_has_no_end_is_given_up(start, listing, monkeypatch, limit, said):
    server = start(Ollama)

    def trickle(http, _body):
        http.begin("application/json")
        server._hold(http, b" ")

    server._serve = trickle
    monkeypatch.setattr(model_lists, limit, 1)
    assert said in listing(server).note


def test_switching_and_disconnecting_leave_nothing_of_the_earlier_provider(
    start, use, setup, home, keyring
):
    compatible, claude, ollama = start(ChatCompletions), start(Claude), start(Ollama)
    use(compatible)
    use(claude)
    assert config(home) == {"model": claude.model, "model_provider": "anthropic"}
    assert list(keyring.secrets.values()) == [claude.key]
    described = setup.overview().connections[-1].description
    assert described == f"{claude.model}, from Anthropic on 127.0.0.1"
    use(ollama)
    assert keyring.secrets == {}
    assert "key-" not in shown_to(ollama)
    assert compatible.key not in shown_to(claude)
    assert (setup.disconnect("model"), config(home)) == ([], {})


def test_a_key_that_was_written_for_the_team_outlives_a_switch(start, use, home):
    (home / "config.toml").write_text('google_api_key = "for-a-fallback"')
    use(start(Ollama))
    use(start(Claude))
    assert config(home)["google_api_key"] == "for-a-fallback"


def test_openais_key_never_goes_to_the_address_that_was_saved_before(start, use, setup, home):
    compatible = start(ChatCompletions)
    use(compatible)
    preset, sources = setup.presets["openai"], read_sources()
    with at_fault("password"):
        model_answers.server_changes(preset, {}, sources)
    changes = model_answers.server_changes(preset, {"password": "new"}, sources)
    assert sources.usable(changes).model_url(Provider.OPENAI) is None

    openai = start(Responses)
    assert f"the key and your requests go to {openai.url}" in setup.remarks(preset)[0]
    use(openai)
    assert ("openai_base_url" in config(home), openai.key in shown_to(compatible)) == (False, False)


def test_a_saved_key_does_not_follow_an_address_that_changes(start, use, setup):
    first = start(Claude)
    use(first)
    second = start(Claude)
    assert "is for another server" in setup.doctor()[0].detail
    assert first.key not in shown_to(second)


def test_a_key_in_the_environment_is_used_and_not_copied(start, connect, keyring, monkeypatch):
    server = start(Claude)
    monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    assert connect("anthropic", model=server.model).saved
    assert (keyring.secrets, "another" in shown_to(server)) == ({}, False)


def test_openais_key_in_the_environment_is_not_used_to_list_elsewhere(start, listing, monkeypatch):
    server = start(ChatCompletions)
    monkeypatch.setenv("OPENAI_API_KEY", "k3y")
    with pytest.raises(Refusal, match="would be sent to the new server"):
        listing(server, password="")
    assert server.headers == []


@pytest.mark.parametrize("line", ["COUNTERSIGN_MODEL_PROVIDER=google", "ANTHROPIC_BASE_URL=odd"])
def test_a_variable_that_would_send_the_key_astray_is_named(setup, line):
    Path(".env").write_text(line)
    with pytest.raises(Refusal, match=line.partition("=")[0]):
        model_answers.server_changes(setup.presets["anthropic"], {"password": "k"}, read_sources())


def test_a_home_from_before_there_were_providers_keeps_its_server_and_key(start, setup, home):
    server = start(ChatCompletions)
    (home / "config.toml").write_text(f'model = "{server.model}"\nopenai_base_url = "{server.url}"')
    entry = {"server": server.url.removesuffix("/v1"), "secret": server.key}
    (home / "secrets.json").write_text(json.dumps({"openai_api_key": entry}))
    assert [check for check in setup.doctor() if not check.ok] == []

    (home / "config.toml").write_text('model = "m"')
    entry["server"] = "OpenAI"
    (home / "secrets.json").write_text(json.dumps({"openai_api_key": entry}))
    assert load_settings()[0].model_key(Provider.OPENAI).get_secret_value() == server.key


def test_ollama_under_v1_is_moved_to_its_own_api(start, setup, connect, home):
    (home / "config.toml").write_text('model = "m"\nopenai_base_url = "http://box:11434/v1"')
    suggested = setup.answers(setup.presets["ollama"], ())
    assert suggested == {"ollama_host": "http://box:11434", "model": "m"}
    server = start(Ollama)
    assert connect("ollama", ollama_host=f"{server.url}/v1", model=server.model).saved
    assert config(home) == server.settings
