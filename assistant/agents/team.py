"""The supervisor, and the specialists that it calls as tools."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool, tool
from langgraph.graph.state import CompiledStateGraph
from pydantic import Field

from assistant.actions.ask_user import AskUser
from assistant.actions.calendar import CALENDAR_KINDS
from assistant.actions.kind import Kind
from assistant.actions.mail import MAIL_KINDS
from assistant.agents import briefing
from assistant.agents.gate import call_key, current_turn, gate, gated_tool
from assistant.agents.lookups.calendar import get_available_time_slots, list_events
from assistant.agents.lookups.contacts import find_contact
from assistant.agents.lookups.mail import read_email, search_email
from assistant.agents.model_calls import ModelCalls, current_report
from assistant.service.turn import Turn

Graph = CompiledStateGraph[Any, Turn, Any, Any]


@dataclass(frozen=True)
class Specialist:
    name: str
    tool: str
    description: str
    gated: tuple[type[Kind], ...]
    read_only: tuple[BaseTool, ...] = ()


SPECIALISTS = (
    Specialist(
        name="calendar",
        tool="schedule_event",
        description=(
            "Ask the calendar specialist to find, add, change or cancel events, answer an "
            "invitation or find free time."
        ),
        gated=(*CALENDAR_KINDS, AskUser),
        read_only=(get_available_time_slots, list_events, find_contact),
    ),
    Specialist(
        name="email",
        tool="manage_email",
        description="Ask the email specialist to find, read, write, answer, forward or file mail.",
        gated=(*MAIL_KINDS, AskUser),
        read_only=(search_email, read_email, find_contact),
    ),
)


def build_supervisor(model: BaseChatModel) -> Graph:
    return create_agent(
        model,
        tools=[_as_tool(specialist, model) for specialist in SPECIALISTS],
        system_prompt=_prompt("supervisor"),
        middleware=[ModelCalls(aloud=True)],
        context_schema=Turn,
    )


def _as_tool(specialist: Specialist, model: BaseChatModel) -> BaseTool:
    # It has no checkpointer of its own. It inherits the supervisor's, which keeps each call's
    # state apart and lets a pause inside it pause the whole graph.
    agent = create_agent(
        model,
        tools=[*specialist.read_only, *map(gated_tool, specialist.gated)],
        system_prompt=_prompt(specialist.name),
        middleware=[ModelCalls(), *gate(specialist.gated)],
        context_schema=Turn,
    )

    @tool(specialist.tool, description=specialist.description)
    def delegate(request: Annotated[str, Field(description="The whole task, in words.")]) -> str:
        turn, inside = current_turn(), f"{call_key()}|"
        with current_report.get().working(specialist.name):
            state = agent.invoke(
                {"messages": [HumanMessage(briefing.task(turn, request))]}, context=turn
            )
        actions = [action for key, action in turn.actions().items() if key.startswith(inside)]
        return briefing.with_outcomes(turn, state["messages"][-1].text, actions)

    return delegate


def _prompt(name: str) -> str:
    return files("assistant.agents").joinpath("prompts", f"{name}.txt").read_text("utf-8")
