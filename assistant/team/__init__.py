"""The team as data: its agents, and the models, servers and skills that they use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assistant.team.agents import Agent
from assistant.team.endpoints import McpServer, Search
from assistant.team.models import Model
from assistant.team.skills import Skill


@dataclass(frozen=True)
class Team:
    agents: Mapping[str, Agent]
    models: Mapping[str, Model]
    mcp: Mapping[str, McpServer]
    search: Search | None
    skills: Sequence[Skill]
    notes: Sequence[str]  # what was skipped, and why
