"""Which server a model's calls go to, and what goes with them."""

import json
import subprocess
import sys

import pytest

from assistant.agents.models import compatible
from assistant.errors import Refusal
from countersign.models import build_models, probe_model
from countersign.settings import Settings
from tests.support.model_server import Stream, delta
from tests.support.models import spare, with_models  # noqa: F401
from tests.support.providers import (  # noqa: F401
    PROVIDERS,
    ChatCompletions,
    Claude,
    Gemini,
    Ollama,
    Responses,
    serve,
)
from tests.support.providers.script import call
from tests.support.providers.stand_in import Refusal as Refused
from tests.support.rig import refused
from tests.support.waiting import free_port

CLIENTS = {"anthropic", "google.genai", "ollama", "openai"}


def by_name(kind):
    return kind.name


def probe_spare(rig):
    return probe_model(rig.app.settings, rig.app.team, "spare")


@pytest.mark.parametrize("kind", PROVIDERS, ids=by_name)
def test_a_tables_server_gets_nothing_from_the_environment(with_models, serve, monkeypatch, kind):
    nowhere = f"http://127.0.0.1:{free_port()}"
    for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "OLLAMA", "LANGSMITH_GATEWAY"):
        monkeypatch.setenv(f"{name}_API_KEY", "secret")
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "X-Gateway: secret")
    for name in ("OPENAI_API_BASE", "ANTHROPIC_API_URL", "ANTHROPIC_PROXY", "LANGSMITH_GATEWAY"):
        monkeypatch.setenv(name, nowhere)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "secret")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    server = serve(kind)
    assert "answered from its result" in probe_spare(with_models(server.table("spare")))
    assert "secret" not in "".join(map(str, server.headers))


def test_a_table_with_a_provider_takes_that_providers_own_settings(with_models, serve):
    server = serve(Claude)
    table = f'[models.spare]\nprovider = "anthropic"\nmodel = "{server.model}"'
    with pytest.raises(Refusal, match="provider is anthropic, so set ANTHROPIC_API_KEY"):
        with_models(table).app.runner()
    rig = with_models(table, anthropic_base_url=server.url, anthropic_api_key=server.key)
    assert "answered from its result" in probe_spare(rig)


def test_a_table_with_only_an_address_is_compatible_whatever_the_default_is(with_models, serve):
    server = serve(ChatCompletions)
    table = server.table("spare").replace('provider = "compatible"', "")
    rig = with_models(table, model_provider="ollama")
    assert "answered from its result" in probe_spare(rig)


def test_the_probe_fails_a_model_that_never_gets_to_its_answer(serve):
    server = serve(Claude)
    server.script(probe=[call("list_events", start="2030-01-07", end="2030-01-09")] * 2)
    with refused("model_failed"):
        probe_model(Settings(**server.settings))
    assert [each.streamed for each in server.received["probe"]] == [True, True]


def test_a_server_that_wants_the_responses_api_is_told_how_to_switch(serve):
    settings = Settings(**serve(Responses).settings | {"model_provider": None})
    with refused("model_failed") as caught:
        probe_model(settings)
    caught.match("Choose the provider openai under Model in Settings")


@pytest.mark.parametrize("kind", [Responses, Claude, Gemini], ids=by_name)
def test_a_choice_of_fields_in_an_mcp_tool_is_offered_as_plain_fields(with_models, serve, kind):
    server = serve(kind)
    server.script(probe=["Hello."])
    branches = [{"properties": {name: {"type": ["string", "null"]}}} for name in ("id", "title")]
    function = {"name": "notes__find", "parameters": {"type": "object", "oneOf": branches}}
    app = with_models(**server.settings).app
    build_models(app.settings, app.team).named(None).bind_tools([function]).invoke("Hello")
    [asked] = server.received["probe"]
    assert list(asked.tools["notes__find"]["properties"]) == ["id", "title"]


class OllamaWithV1(Ollama):
    def look_up(self, path, body):
        if path != "/v1/chat/completions":
            return super().look_up(path, body)
        choice = {"message": {"content": "To half of the prompt."}, "finish_reason": "stop"}
        return {"system_fingerprint": "fp_ollama", "choices": [choice]}


@pytest.mark.parametrize(("on_its_port", "calls"), [(True, 2), (False, 3)])
def test_ollama_set_up_as_compatible_is_called_on_its_own_api(
    with_models, serve, monkeypatch, on_its_port, calls
):
    server = serve(OllamaWithV1)
    if on_its_port:
        monkeypatch.setattr(compatible, "OLLAMA_PORT", int(server.url.rpartition(":")[2]))
    server.script(supervisor=["One.", "Two."])
    rig = with_models(model=server.model, openai_base_url=f"{server.url}/v1", context_tokens=9000)
    assert [rig.ask("Count").answer for _ in range(2)] == ["One.", "Two."]
    assert (len(server.bodies), json.loads(server.bodies[-1])["options"]["num_ctx"]) == (
        calls,
        9000,
    )


def test_a_proxy_that_passes_on_only_ollamas_v1_keeps_working(scripted, model):
    marked = delta() | {"system_fingerprint": "fp_ollama"}
    model.script(supervisor=[Stream(marked, "One."), Stream(marked, "Two.")])
    assert [scripted.ask("Count").answer for _ in range(2)] == ["One.", "Two."]
    assert len(model.keys) == 3  # its own API was tried once


def test_an_openai_model_that_cannot_seal_its_reasoning_is_asked_without(with_models, serve):
    server = serve(Responses)
    refusal = {"error": {"message": "Encrypted content is not supported with this model."}}
    server.script(supervisor=[Refused(400, refusal), "Hello."])
    assert with_models(**server.settings).ask("Hello").answer == "Hello."
    asked = [(each.body["store"], "include" in each.body) for each in server.received["supervisor"]]
    assert asked == [(False, True), (False, False)]


def imported_by(*arguments, **env):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("command", [["--help"], ["pending"]])
def test_the_client_commands_import_no_provider(tmp_path, command):
    env = {"COUNTERSIGN_HOME": str(tmp_path), "COUNTERSIGN_MODEL": "m", "OPENAI_API_KEY": "k"}
    imported = imported_by("-m", "countersign", *command, **env)
    assert "countersign.cli" in imported
    assert not imported & {*CLIENTS, "langchain_core"}


@pytest.mark.slow
def test_a_worker_imports_only_the_providers_in_use(tmp_path):
    start = (
        "from countersign import settings, wiring; wiring.wire(settings.Settings("
        f"home={str(tmp_path)!r}, model='m', model_provider='ollama')).runner()"
    )
    assert imported_by("-c", start) & CLIENTS == {"ollama"}
