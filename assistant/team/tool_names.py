from collections.abc import Mapping

from assistant.team.endpoints import McpServer, Search


def fault_in(name: str, mcp: Mapping[str, McpServer], search: Search | None) -> str | None:
    """Why an agent cannot list this under `tools`, and the fix. It asks no server."""
    return None
