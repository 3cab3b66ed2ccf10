"""The kinds of model server, and the settings that lead to each."""

from dataclasses import dataclass
from enum import StrEnum


class Provider(StrEnum):
    OPENAI = "openai"  # the Responses API
    COMPATIBLE = "compatible"  # Chat Completions
    ANTHROPIC = "anthropic"
    GOOGLE = "google"
    OLLAMA = "ollama"

    @property
    def server(self) -> "Server":
        return _SERVERS[self]


@dataclass(frozen=True)
class Server:
    """The variables have the names that the provider's own client reads."""

    title: str
    usual_url: str
    url_variable: str
    key_variable: str | None


_OPENAI = Server("OpenAI", "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
_SERVERS = {
    Provider.OPENAI: _OPENAI,
    Provider.COMPATIBLE: _OPENAI,
    Provider.ANTHROPIC: Server(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
    ),
    Provider.GOOGLE: Server(
        "Google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_API_KEY",
    ),
    Provider.OLLAMA: Server("Ollama", "http://localhost:11434", "OLLAMA_HOST", None),
}
