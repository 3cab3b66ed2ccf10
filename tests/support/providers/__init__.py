"""Loopback stand-ins for the model providers. Each refuses what the real service refuses.

server = serve(Claude)
server.script(supervisor=[call("manage_email", request="Hi"), Failure.CUT_OFF])
rig = open_rig(**server.settings)
"""

from contextlib import ExitStack, closing

import pytest

from tests.support.providers.chat_completions import ChatCompletions
from tests.support.providers.claude import Claude
from tests.support.providers.dialects import (
    DashScope,
    DeepSeek,
    GeminiCompatible,
    Kimi,
    Mistral,
    OpenRouter,
    ThinkTags,
)
from tests.support.providers.gemini import Gemini
from tests.support.providers.ollama_api import Ollama
from tests.support.providers.responses import Responses

PROVIDERS = (Responses, Claude, Gemini, Ollama, ChatCompletions)
DIALECTS = (GeminiCompatible, DeepSeek, Kimi, DashScope, Mistral, OpenRouter, ThinkTags)
ALL = (*PROVIDERS, *DIALECTS)


def case(kind, *values, quick=PROVIDERS):
    """One case of a test that runs on every kind of server. Only some are in the quick set."""
    return pytest.param(kind, *values, marks=() if kind in quick else pytest.mark.slow)


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in of the given class, and puts its key where its table looks for it."""
    servers = []
    with ExitStack() as stack:

        def start(kind):
            servers.append(server := stack.enter_context(closing(kind())))
            monkeypatch.setenv(server.key_variable, server.key)
            # A call that fell back on a provider's usual address would end here, and be refused.
            monkeypatch.setenv("https_proxy", server.url.removesuffix(server.base_path))
            return server

        yield start
    for server in servers:
        server.check()
