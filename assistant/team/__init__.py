"""The team as data: its agents, and the models, servers and skills that they use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from assistant.team.agents import SUPERVISOR, Agent
from assistant.team.endpoints import McpServer, Search
from assistant.team.models import Model
from assistant.team.skills import Skill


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
