"""The command that checks the team and draws it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from assistant.team import Team, drawing
from assistant.team.loading import load_team
from countersign.cli.terminal import AsJson, read_settings, say
from countersign.tools import survey


def team(
    file: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="Instead of the home folder's file."),
    ] = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Draw it for Mermaid.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the team, draw it, and ask its MCP servers for their tools."""
    settings = read_settings()
    found = load_team(settings.home, file)
    for note in found.notes:
        say(note, err=True)
    if as_json:
        typer.echo(json.dumps(_as_data(found), indent=2))
    elif mermaid:
        say(drawing.as_mermaid(found))
    else:
        say(drawing.as_text(found))
        if servers := survey(found, settings.home):
            say("\n".join(["", *servers]))
        if found.skills:
            say(f"\nSkills: {', '.join(skill.name for skill in found.skills)}")


def _as_data(found: Team) -> dict[str, object]:
    agents = {
        name: agent.model_dump() | {"members": found.members(name)}
        for name, agent in found.agents.items()
    }
    return {"agents": agents, "skills": [skill.name for skill in found.skills]}
