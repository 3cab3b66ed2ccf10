import tomllib
from pathlib import Path

from assistant.team import Team
from assistant.team.agents import Agent
from assistant.team.endpoints import McpServer, Search
from assistant.team.models import Model
from assistant.team.skills import find_skills


def load_team(home: Path) -> Team:
    path = home / "team.toml"
    data = tomllib.loads(path.read_text()) if path.exists() else {}
    return Team(
        {name: Agent(**each) for name, each in data.get("agents", {}).items()},
        {name: Model(**each) for name, each in data.get("models", {}).items()},
        {name: McpServer(**each) for name, each in data.get("mcp", {}).items()},
        Search(**data["search"]) if "search" in data else None,
        *find_skills(home / "skills"),
    )
