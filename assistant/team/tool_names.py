"""The names that an agent can list under `tools`."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from assistant.actions.kind import agents_kinds
from assistant.actions.lookups import LOOKUPS
from assistant.actions.tools.web_search import WebSearch
from assistant.team.tables import McpServer, Search

EVERY = "*"
TAKE_BACK = "take_back"  # it is no kind of action, but proposes those that take others back

# A model knows a server's tool as SERVER__TOOL, which must split in one way only.
_SERVER = re.compile(r"(?=.{1,30}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")


def built_in() -> list[str]:
    return sorted([*agents_kinds(), *LOOKUPS, TAKE_BACK])


def fault_in(name: str, mcp: Mapping[str, McpServer], search: Search | None) -> str | None:
    """Why an agent cannot list this under `tools`, and the fix. It asks no server."""
    server, dot, tool = name.partition(".")
    if name == WebSearch.tool and search is None:
        return "web_search needs a search engine. Add a [search] table that names one."
    if name in built_in():
        return None
    if server not in mcp and not dot:
        known = [*built_in(), *(f"{each}.{EVERY}" for each in mcp)]
        advice = suggestion(name, known) or f"The tools are: {', '.join(known)}."
        return f"There is no tool {name!r}. {advice}"
    if server not in mcp:
        advice = suggestion(server, mcp) or f"Add an [mcp.{server}] table."
        return f"There is no MCP server {server!r}. {advice}"
    if not _SERVER.fullmatch(server):
        return f"Rename the server {server!r}: up to 30 letters and digits, with single _ or -."
    if not tool or (EVERY in tool and tool != EVERY):
        return f'Write "{server}.{EVERY}" for all tools of that server, or "{server}.TOOL" for one.'
    return None


def listed_by_server(names: Iterable[str]) -> dict[str, set[str]]:
    listed: dict[str, set[str]] = {}
    for server, dot, tool in (name.partition(".") for name in names):
        if dot:
            listed.setdefault(server, set()).add(tool)
    return listed


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else ""
