"""What the doctor says of team.toml, and of the models and servers that it names."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from approvals_ui.connecting import Check
from assistant.errors import Refusal
from assistant.team import Team
from assistant.team.loading import load_team
from countersign.models import other_models, probe_model
from countersign.settings import Settings
from countersign.tools import survey


def check_team(settings: Settings) -> list[Check]:
    """Empty while the team is the built-in one."""
    try:
        team = load_team(settings.home)
    except Refusal as refusal:
        return [_team(str(refusal), ok=False)]
    skipped = [_team(note, ok=False) for note in team.notes]
    if not (settings.home / "team.toml").exists():
        return skipped
    if not settings.model:
        unused = "team.toml is valid, but basic mode uses none of it. Set COUNTERSIGN_MODEL."
        return [_team(unused), *skipped]
    servers = [replace(team, mcp={name: table}, search=None) for name, table in team.mcp.items()]
    servers += [replace(team, mcp={})] if team.search else []
    with ThreadPoolExecutor() as pool:
        models = pool.map(partial(_model, settings, team), other_models(team))
        tools = pool.map(partial(_server, settings), servers)
    return [_team("team.toml is valid."), *skipped, *models, *tools]


def _team(detail: str, *, ok: bool = True) -> Check:
    return Check("team", "Team", ok, detail)


def _model(settings: Settings, team: Team, name: str) -> Check:
    try:
        ok, detail = True, probe_model(settings, team, name)
    except Refusal as refusal:
        ok, detail = False, str(refusal)
    label = f"models.{name}" if name in team.models else f"{name}, on the default server"
    return Check("team_model", "Model", ok, f"{label}: {detail}")


def _server(settings: Settings, team: Team) -> Check:
    """Of a team that has only this one."""
    heading, *lines = survey(team, settings.home)
    faults = [line.removeprefix("  ! ") for line in lines if line.startswith("  ! ")]
    passed = "It is not tried, since a search may cost." if team.search else "It lists its tools."
    return Check("tools", "Tools", not faults, f"{heading}. {' '.join(faults) or passed}")
