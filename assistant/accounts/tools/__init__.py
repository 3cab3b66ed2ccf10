"""The servers behind the agents' tools: MCP servers and a search engine."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from assistant.accounts.connecting import AccountError, Start


@dataclass(frozen=True)
class Endpoint:
    label: str  # begins a sentence, as in "The MCP server files"
    place: str
    fingerprint: str
    trusted: bool  # with the owner's mail, events and contacts
    timeout: float
    secrets: Mapping[str, str] = field(repr=False)  # by variable; empty if that is not set
    public: bool = False  # what it returns is nobody's private data
    sees_preferences: bool = False  # it may be asked freely by agents that know them
    left_out: tuple[str, ...] = ()  # the keys of its table that a backup has cut

    def require_secrets(self) -> None:
        if self.left_out:
            raise AccountError(
                f"{self.label} came from a backup without its secrets. In team.toml, fill in "
                f"{', '.join(self.left_out)}.",
                code="not_set_up",
            )
        if missing := [name for name, value in self.secrets.items() if not value]:
            raise AccountError(
                f"{self.label} needs the variable {missing[0]}. Set it in .env, or in the "
                "environment that Countersign is started with.",
                code="not_set_up",
            )

    def without_secrets(self, text: str) -> str:
        """Servers quote a key that they refuse. Hiding a very short value would garble the text."""
        for name, value in self.secrets.items():
            if len(value) >= 6:
                for spelling in (value, json.dumps(value)[1:-1]):
                    text = text.replace(spelling, f"[{name}]")
        return text


@dataclass(frozen=True)
class RemoteTool:
    """As the server describes it, which proves nothing about what it does."""

    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    is_error: bool = False


class CutOff(AccountError):
    """The call was sent and got no answer, so it may have had its effect."""

    code = "outcome_unknown"


class ToolServer(Protocol):
    endpoint: Endpoint
    read_only: frozenset[str]  # by the owner's word

    def tools(self) -> Mapping[str, RemoteTool]:
        """By name, as the server has them now."""

    def call(self, tool: str, args: Mapping[str, Any], start: Start) -> ToolAnswer:
        """Calls `start`, then sends once. Unreachable comes only before that, CutOff after."""

    def close(self) -> None:
        """End the session, and the program if it is one. The next use starts them again."""


class SearchEngine(Protocol):
    endpoint: Endpoint

    def search(self, query: str, start: Start) -> ToolAnswer:
        """Calls `start`, then sends once."""
