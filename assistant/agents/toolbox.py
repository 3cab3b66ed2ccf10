"""The tools that an agent can be given, with the gate in front of them."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from assistant.actions import KINDS
from assistant.agents.gate import Middleware, gate, gated_tool
from assistant.agents.lookups.calculator import calculate
from assistant.agents.lookups.calendar import get_available_time_slots, list_events
from assistant.agents.lookups.contacts import find_contact
from assistant.agents.lookups.mail import read_email, search_email
from assistant.team import Team

_LOOKUPS = {
    each.name: each
    for each in (
        get_available_time_slots,
        list_events,
        find_contact,
        search_email,
        read_email,
        calculate,
    )
}


def equip(team: Team, names: Sequence[str]) -> tuple[list[BaseTool], list[Middleware]]:
    """For an agent that lists these `tools`. It may have others, which the gate lets pass."""
    tools = [_LOOKUPS[name] if name in _LOOKUPS else gated_tool(KINDS[name]) for name in names]
    return tools, gate([KINDS[name] for name in names if name in KINDS])
