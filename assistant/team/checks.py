"""What can be wrong with a team whose tables each have the right shape."""

import difflib
import re
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from assistant.team import SUPERVISOR, TRANSFER, Agent, Team, tool_names
from assistant.team.providers import Provider
from assistant.team.tables import DEFAULT, Model

Fault = tuple[str, str]  # the key, and the cause with its fix

# A name becomes a tool's, which models' servers limit to 64 such characters.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,47}")
_GIVEN_UNASKED = ("decline_task", "load_skill")
_SETTINGS = {
    "model": "COUNTERSIGN_MODEL",
    "provider": "COUNTERSIGN_MODEL_PROVIDER",
    "base_url": "the provider's address, such as OPENAI_BASE_URL,",
    "api_key_env": "the provider's key, such as OPENAI_API_KEY,",
}


def faults(team: Team) -> Iterator[Fault]:
    for name, agent in team.agents.items():
        for cause in _in_name(name):
            yield f"agents.{name}", cause
        for check in (_in_texts, _in_tools, _in_others, _in_steps, _in_handoffs, _in_model):
            for key, cause in check(team, name, agent):
                yield f"agents.{name}.{key}", cause
    yield from _cycle(team)
    for name, model in team.models.items():
        for key, cause in _in_model_table(team, name, model):
            yield f"models.{name}.{key}", cause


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
    if agent.model and (cause := _misspelt(agent.model, team.models)):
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


def _in_model_table(team: Team, name: str, table: Model) -> Iterator[Fault]:
    if name == DEFAULT:
        for key, setting in _SETTINGS.items():
            if getattr(table, key):
                yield key, f"The default model takes this from the settings. Set {setting} instead."
    elif table.model is None:
        yield "model", "This is required. Give the name by which the server knows the model."
    elif table.base_url and table.api_key_env == Provider.OPENAI.server.key_variable:
        yield "api_key_env", "That key is for the default server only. Name another variable."
    if len({name, *table.fallbacks}) <= len(table.fallbacks):
        yield "fallbacks", f"Name each model once, and leave out {name!r} itself."
    for fallback in table.fallbacks:
        if cause := _misspelt(fallback, team.models):
            yield "fallbacks", cause


def _misspelt(name: str, tables: Collection[str]) -> str | None:
    """A slip in a local model's name would send its agent's mail to the default server."""
    close = difflib.get_close_matches(name.lower(), tables, n=1, cutoff=0.8)
    if name in (DEFAULT, *tables) or not close:
        return None
    return (
        f"There is no such table, so {name!r} would go to the default server. Did you mean "
        f"{close[0]}? If not, give it a table of its own."
    )
