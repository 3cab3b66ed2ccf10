"""The tools that an agent can be given, with the gate in front of them."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from assistant.actions.kind import KINDS
from assistant.agents.gate import Gate, Gated, Middleware, gated_tool
from assistant.agents.lookups.calculator import calculate
from assistant.agents.lookups.calendar import get_available_time_slots, list_events
from assistant.agents.lookups.contacts import find_contact
from assistant.agents.lookups.mail import read_email, search_email
from assistant.agents.server_tools import ServerTools
from assistant.service.requests.turn import Turn
from assistant.team import Team
from assistant.team.tool_names import listed_by_server

# Only these run without the gate. Any other name must be a kind of action.
LOOKUPS = {
    each.name: each
    for each in (
        calculate,
        find_contact,
        get_available_time_slots,
        list_events,
        read_email,
        search_email,
    )
}
ACCOUNT_LOOKUPS = LOOKUPS.keys() - {calculate.name}


def reaches_accounts(names: Sequence[str]) -> bool:
    """Whether any of these tools is for the person's mail, calendar or contacts."""
    kinds = (KINDS[name] for name in names if name in KINDS)
    return not ACCOUNT_LOOKUPS.isdisjoint(names) or any(each.reads_accounts for each in kinds)


def equip(team: Team, names: Sequence[str]) -> tuple[list[BaseTool], list[Middleware]]:
    """For an agent that lists these `tools`. It may have others, which the gate lets pass."""
    own = [name for name in dict.fromkeys(names) if "." not in name]
    kinds = {name: KINDS[name] for name in own if name not in LOOKUPS}
    tools = [gated_tool(kinds[name]) if name in kinds else LOOKUPS[name] for name in own]
    listed = listed_by_server(names)
    servers = ServerTools(listed)

    def gated(turn: Turn, called: str) -> Gated | None:
        return Gated(kinds[called]) if called in kinds else servers.gated(turn, called)

    gate = Gate(gated, ACCOUNT_LOOKUPS.intersection(own))
    return tools, [gate, servers] if listed else [gate]
