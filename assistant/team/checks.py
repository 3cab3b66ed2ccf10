"""What can be wrong with a team whose tables each have the right shape."""

import difflib
import re
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from assistant.team import SUPERVISOR, TRANSFER, Agent, Team, models, tool_names

Fault = tuple[str, str]  # the key, and the cause with its fix

# A name becomes a tool's, which models' servers limit to 64 such characters.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,47}")
_GIVEN_UNASKED = ("decline_task", "load_skill")


def faults(team: Team) -> Iterator[Fault]:
    for name, agent in team.agents.items():
        for cause in _in_name(name):
            yield f"agents.{name}", cause
        for check in (_in_texts, _in_tools, _in_others, _in_steps, _in_handoffs, _in_model):
            for key, cause in check(team, name, agent):
                yield f"agents.{name}.{key}", cause
    yield from _cycle(team)
    yield from models.faults(team.models)


def suggest(name: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(name, known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(known)}."


def _in_name(name: str) -> Iterator[str]:
    if not _NAME.fullmatch(name):
        yield "Name it with up to 48 ASCII letters, digits, _ and -, starting with a letter."
    elif (
        name in (*tool_names.built_in(), *_GIVEN_UNASKED)
        or name.startswith(TRANSFER)
        or "__" in name
    ):
        yield "That name is kept for a tool. Give the agent another."


def _in_texts(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    if not agent.description:
        yield "description", "This is required. Say in a sentence what the agent is for."
    if not (agent.prompt or agent.steps):
        yield "prompt", "This is required. Write the agent's instructions."


def _in_tools(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    for tool in agent.tools:
        if cause := tool_names.fault_in(tool, team.mcp, team.search):
            is_agent = tool in team.agents
            yield "tools", f"{tool} is an agent. List it under members." if is_agent else cause


def _in_others(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    others = [each for each in team.agents if each not in (name, SUPERVISOR)]
    for key in ("members", "steps", "handoffs"):
        for other in getattr(agent, key):
            if other == name:
                yield key, f"{name} lists itself. Leave it out."
            elif other == SUPERVISOR and key != "handoffs":
                yield key, "The supervisor works for the person alone. Leave it out."
            elif other not in team.agents:
                yield key, f"There is no agent {other!r}. {suggest(other, others)}"


def _in_steps(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    if not agent.steps:
        return
    if name == SUPERVISOR:
        yield "steps", "The supervisor has to route. Give the steps to an agent of their own."
        return
    for key in ("tools", "handoffs", "model"):
        if getattr(agent, key):
            yield key, "An agent with steps only runs them. Move this to one of the steps."
    if agent.sees == "task":
        yield "sees", "Each step decides this for itself. Move it to the steps."
    if idle := [each for each in agent.members if each not in agent.steps]:
        yield "members", f"{idle[0]} would never run. Add it to steps, or leave it out."
    if team.can_hold(name):
        yield "steps", "An agent with steps cannot hold a conversation. Take it out of handoffs."


def _in_handoffs(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    if agent.sees == "task" and (name == SUPERVISOR or team.can_hold(name)):
        yield "sees", "This agent talks to the person, so it sees the conversation. Leave this out."


def _in_model(team: Team, name: str, agent: Agent) -> Iterator[Fault]:
    if agent.model and (cause := models.misspelt(agent.model, team.models)):
        yield "model", cause


def _cycle(team: Team) -> Iterator[Fault]:
    below = {name: set(agent.below) - {name} for name, agent in team.agents.items()}
    try:
        TopologicalSorter(below).prepare()
    except CycleError as error:
        ring = error.args[1][::-1]
        key = "steps" if team.agents[ring[0]].steps else "members"
        yield (
            f"agents.{ring[0]}.{key}",
            f"These would call each other without end: {' > '.join(ring)}. Take one out, or let "
            "them pass the conversation with handoffs.",
        )
