"""Building the team's graphs. Every agent is made in the same way, and asked in the same way."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from langchain.agents import create_agent
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.tools import BaseTool, tool
from pydantic import Field

from assistant.agents import briefing, handoffs, recall, skills, steps, toolbox
from assistant.agents.answers import FORWARDED, Answer, Forward, read_answer, with_outcomes
from assistant.agents.gate import current_turn
from assistant.agents.graphs import Graph, MissedMember, TeamChanged
from assistant.agents.model_calls import Models, current_report
from assistant.service.turn import Turn
from assistant.team import Team
from assistant.team.agents import SUPERVISOR


class Crew:
    """A team at work. Each graph is compiled when it is first needed, and then kept."""

    def __init__(self, team: Team, models: Models) -> None:
        self.team, self._models = team, models
        self.graph = cache(self._build)
        self.relay = handoffs.relay(self._speak)

    def ask(self, name: str, task: str) -> Answer:
        """Run an agent within the calling task.

        Its graph has no checkpointer of its own. It inherits the supervisor's, which keeps each
        call's state apart and lets a pause at any depth pause the whole.
        """
        agent, turn = self.team.agents[name], current_turn()
        if agent.steps:
            first = steps.start("\n\n".join(filter(None, [agent.prompt, task])))
            state = self.graph(name, False).invoke(first, context=turn)
            return steps.answer(state or {}, agent.steps)
        text = briefing.task(turn, task) if agent.sees == "conversation" else task
        if agent.handoffs:
            state = self.relay.invoke(handoffs.start(name, text), context=turn)
            return handoffs.answer(state or {})
        return self._speak(name, [HumanMessage(text)], False)

    def _speak(self, name: str, messages: list[AnyMessage], holding: bool) -> Answer:
        if name not in self.team.agents or self.team.agents[name].steps:
            raise TeamChanged
        agent, graph = self.team.agents[name], self.graph(name, holding)
        with current_report.get().working(agent.title or name):
            state = graph.invoke({"messages": messages}, context=current_turn())
        return read_answer((state or {}).get("messages", ()))

    def _build(self, name: str, holding: bool) -> Graph:
        """`holding` says that the agent has the conversation, and so speaks to the person."""
        team, agent = self.team, self.team.agents[name]
        if agent.steps:
            return steps.chain(team, agent.steps, self.ask)
        members = dict.fromkeys(team.members(name))
        must_hand_back = holding and team.can_hold(name)
        targets = dict.fromkeys([*agent.handoffs, *[SUPERVISOR] * must_hand_back])
        tools, gate = toolbox.equip(team, list(dict.fromkeys(agent.tools)))
        loaders, on_offer = skills.offer(team.skills)
        return create_agent(
            self._models.named(agent.model),
            tools=[
                *map(self._delegation, members),
                *tools,
                *(handoffs.transfer(each, team.agents[each].description) for each in targets),
                *loaders,
            ],
            system_prompt=system_prompt(team, name, on_offer, must_hand_back=must_hand_back),
            middleware=[
                *([handoffs.Leave()] if targets else []),
                MissedMember(),
                *gate,  # it adds the tools of MCP servers, which the next ones must count
                *recall.middleware(),
                *self._models.middleware(agent.title or name, agent.model, aloud=holding),
            ],
            context_schema=Turn,
        )

    def _delegation(self, name: str) -> BaseTool:
        agent = self.team.agents[name]

        @tool(name, description=agent.description, response_format="content_and_artifact")
        def delegate(
            request: Annotated[str, Field(description="What the person wants, in full.")],
        ) -> tuple[str, dict[str, Any] | None]:
            answer = self.ask(name, request)
            report = answer.report(in_full=agent.returns == "history")
            if not (agent.forward or answer.for_person):
                return with_outcomes(report), None
            forward = vars(Forward(answer.text, answer.for_person))
            return with_outcomes(f"{report}\n\n{FORWARDED}"), {"forward": forward}

        return delegate


def system_prompt(team: Team, name: str, *more: str, must_hand_back: bool) -> str:
    parts = [
        team.agents[name].prompt,
        _prompt("lead") if team.members(name) else "",
        _prompt("holder") if must_hand_back else "",
        _prompt("every_agent"),
        *more,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _prompt(name: str) -> str:
    return files("assistant.agents").joinpath("prompts", f"{name}.txt").read_text("utf-8").strip()
