"""Reading the built-in team, and the owner's file on top of it."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from assistant.errors import Refusal
from assistant.team import Agent, Team
from assistant.team.checks import Fault, faults, suggest
from assistant.team.skills import find_skills
from assistant.team.tables import McpServer, Model, Search, Table


class _File(Table):
    agents: dict[str, Agent] = {}  # noqa: RUF012
    models: dict[str, Model] = {}  # noqa: RUF012
    mcp: dict[str, McpServer] = {}  # noqa: RUF012
    search: Search | None = None


_TABLES: dict[str, type[Table]] = {
    "agents": Agent,
    "models": Model,
    "mcp": McpServer,
    "search": Search,
}
_PLAINER = {
    "missing": "This is required. Add it.",
    "tuple_type": 'Write a list, such as ["first", "second"].',
    "string_type": "Write text in quotes.",
    "bool_type": "Write true or false, without quotes.",
}


def built_in_team() -> Team:
    text = files("assistant.team").joinpath("built_in.toml").read_text("utf-8")
    return Team(_File.model_validate(tomllib.loads(text)).agents)


def load_team(home: Path, path: Path | None = None) -> Team:
    """Raises a Refusal that lists every fault, each with its key and its fix."""
    path = path or home / "team.toml"
    try:
        own = _File.model_validate(_read(path))
    except ValidationError as error:
        raise _refusal(path, _in_shape(error)) from None
    agents = dict(built_in_team().agents)
    for name, agent in own.agents.items():
        agents[name] = agents.get(name, agent).model_copy(
            update=agent.model_dump(exclude_unset=True)
        )
    team = Team(agents, own.models, own.mcp, own.search, *find_skills(home / "skills"))
    if found := list(faults(team)):
        raise _refusal(path, found)
    return team


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(
            f"{path} cannot be read at {_key_at(text, str(error))} ({error}). Mend it: text goes "
            "in straight quotes, and each key and heading comes once.",
            code="bad_team",
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if absent and not path.is_symlink():
            return {}
        raise Refusal(
            f"{path} cannot be read ({error}). Mend it, and save it as TOML in UTF-8.",
            code="bad_team",
        ) from None


def _key_at(text: str, error: str) -> str:
    """The last key up to the line that the error names, under its heading."""
    line = re.search(r"at line (\d+)", error)
    heading = key = ""
    for each in text.split("\n")[: int(line[1]) if line else None]:
        if found := re.match(r"\s*\[([\w.-]+)", each):
            heading, key = found[1], ""
        elif found := re.match(r"\s*([a-z_]+)\s*=", each):
            key = found[1]
    return ".".join(filter(None, [heading, key])) or "its start"


def _in_shape(error: ValidationError) -> Iterator[Fault]:
    """No message repeats a value, which may be a secret."""
    for fault in error.errors():
        place = [part for part in fault["loc"] if isinstance(part, str)]
        key = ".".join(place)
        match fault["type"]:
            case "extra_forbidden":
                table = _TABLES[place[0]] if place[1:] else _File
                yield key, f"There is no such key. {suggest(place[-1], table.model_fields)}"
            case "dict_type" | "model_type":
                named = ".NAME" if key in _TABLES and key != "search" else ""
                yield key, f"Write it as a table, under the heading [{key}{named}]."
            case kind:
                cause = _PLAINER.get(kind, fault["msg"].removeprefix("Value error, "))
                yield key, cause if cause.endswith((".", "?")) else f"{cause}."


def _refusal(path: Path, found: Iterable[Fault]) -> Refusal:
    return Refusal("\n".join(f"{path}: {key}: {cause}" for key, cause in found), code="bad_team")
