"""The tools that an agent can be given, with the gate in front of them."""

from collections.abc import Sequence
from functools import cache
from inspect import getdoc, signature
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import create_model

from assistant.actions.kind import KINDS
from assistant.actions.lookups import LOOKUPS, account_read_by
from assistant.agents.gate import Gate, Gated, Middleware, current_turn, gated_tool
from assistant.agents.server_tools import ServerTools
from assistant.service.requests.turn import Turn
from assistant.team import Team
from assistant.team.tool_names import listed_by_server


def reaches_accounts(names: Sequence[str]) -> bool:
    """Whether any of these tools is for the person's mail, calendar or contacts."""
    kinds = (KINDS[name] for name in names if name in KINDS)
    return any(map(account_read_by, names)) or any(each.reads_accounts for each in kinds)


def equip(team: Team, names: Sequence[str]) -> tuple[list[BaseTool], list[Middleware]]:
    """For an agent that lists these `tools`. It may have others, which the gate lets pass."""
    own = [name for name in dict.fromkeys(names) if "." not in name]
    # Only a lookup runs without the gate. Any other name must be a kind of action.
    kinds = {name: KINDS[name] for name in own if name not in LOOKUPS}
    tools = [gated_tool(kinds[name]) if name in kinds else _lookup_tool(name) for name in own]
    listed = listed_by_server(names)
    servers = ServerTools(listed)

    def gated(turn: Turn, called: str) -> Gated | None:
        return Gated(kinds[called]) if called in kinds else servers.gated(turn, called)

    gate = Gate(gated, set(filter(account_read_by, own)))
    return tools, [gate, servers] if listed else [gate]


@cache
def _lookup_tool(name: str) -> BaseTool:
    function = LOOKUPS[name].function
    _turn, *arguments = signature(function).parameters.values()
    fields: dict[str, Any] = {
        it.name: (it.annotation, ... if it.default is it.empty else it.default) for it in arguments
    }
    return StructuredTool(
        name=name,
        description=getdoc(function) or "",
        args_schema=create_model(name, **fields),
        func=lambda **args: function(current_turn(), **args),
    )
