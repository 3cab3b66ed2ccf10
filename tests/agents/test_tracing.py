import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import langsmith
import pytest
from langchain_core.tracers.langchain import wait_for_all_tracers
from langsmith.utils import get_env_var

from assistant.errors import Refusal
from countersign.models import build_models


class PlaysLangSmith(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    def do_POST(self):
        self.server.received += self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.add(self.headers["X-API-Key"])
        self.do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def smith(monkeypatch):
    """LangSmith as it is in a new process whose environment points at a local server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), PlaysLangSmith) as server:
        server.received, server.keys = b"", set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
        get_env_var.cache_clear()
        langsmith.configure(enabled=None, client=None)
        yield server
        langsmith.configure(enabled=False, client=None, project_name=None)
        get_env_var.cache_clear()
        server.shutdown()


def use_the_model(rig, model):
    """In a graph and outside one, on a thread other than the one that set the models up."""
    model.script(supervisor=["Inside."], unknown=["Outside."])
    models = build_models(rig.app.settings, rig.app.team)
    assert rig.runner
    with ThreadPoolExecutor(1) as elsewhere:
        assert elsewhere.submit(rig.ask, "Hello").result().answer == "Inside."
        elsewhere.submit(models.named(None).invoke, "Hello").result()
    wait_for_all_tracers()


def test_langchains_own_variables_do_not_turn_tracing_on(smith, scripted, model, monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGCHAIN_TRACING"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("LANGSMITH_API_KEY", "ls-key")
    use_the_model(scripted, model)
    assert smith.received == b""


def test_the_setting_turns_it_on_and_no_trace_holds_the_models_key(smith, open_rig, model):
    rig = open_rig(
        model="m",
        openai_base_url=model.url,
        openai_api_key="sk-secret",
        tracing=True,
        langsmith_endpoint=smith.url,
        langsmith_api_key="ls-key",
    )
    use_the_model(rig, model)
    assert smith.keys == {"ls-key"}
    assert b"Inside." in smith.received
    assert b"Outside." in smith.received
    assert b"sk-secret" not in smith.received


def test_tracing_with_nowhere_to_go_stops_the_start(open_rig):
    with pytest.raises(Refusal, match="LANGSMITH_API_KEY or LANGSMITH_ENDPOINT"):
        open_rig(tracing=True).app.runner()
