"""The team as data: its agents, and the models, servers and skills that they use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import StrictBool, StringConstraints

from assistant.team.skills import Skill
from assistant.team.tables import McpServer, Model, Search, Table

SUPERVISOR = "supervisor"
TRANSFER = "transfer_to_"  # and an agent's name make the tool that hands the conversation to it

Returns = Literal["last", "findings", "history"]

_Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Agent(Table):
    """An `[agents.NAME]` table."""

    description: _Text = ""  # what its callers are told about it
    prompt: _Text = ""
    title: _Text = ""  # what the pages call it, if not by its name
    tools: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    handoffs: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    model: str | None = None
    sees: Literal["conversation", "task"] = "conversation"
    returns: Returns = "last"
    starts_with_tool: StrictBool | None = None  # None leaves it to the tools that it has
    forward: StrictBool = False

    @property
    def below(self) -> tuple[str, ...]:
        """The agents that work for it."""
        return self.steps or self.members


@dataclass(frozen=True)
class Team:
    agents: Mapping[str, Agent]
    models: Mapping[str, Model] = field(default_factory=dict)
    mcp: Mapping[str, McpServer] = field(default_factory=dict)
    search: Search | None = None
    skills: Sequence[Skill] = ()
    notes: Sequence[str] = ()  # what was skipped, and why

    def members(self, name: str) -> tuple[str, ...]:
        """The agents that work for this one. Those that work for nobody are the supervisor's."""
        if name != SUPERVISOR:
            return self.agents[name].below
        taken = {SUPERVISOR, *(each for agent in self.agents.values() for each in agent.below)}
        return (*self.agents[name].members, *(each for each in self.agents if each not in taken))

    def can_hold(self, name: str) -> bool:
        """Whether the conversation can be handed to this agent, and has to be handed back."""
        return name != SUPERVISOR and any(name in each.handoffs for each in self.agents.values())

    def shares_findings(self, name: str) -> bool:
        """What an agent reads on one model, perhaps a local one, must not reach another."""
        agent = self.agents[name]
        leads = [self.agents[each] for each in self.agents if name in self.members(each)]
        alike = all(lead.model == agent.model and not lead.steps for lead in leads)
        return agent.returns == "findings" and alike
