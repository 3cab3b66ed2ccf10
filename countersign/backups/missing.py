"""What a home still lacks after a restore, each with the way to supply it."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from assistant.team import Team
from assistant.team.tables import LEFT_OUT
from countersign.backups.contents import SECRETS, LeftOut, Why, variables_named_by
from countersign.connecting.parts import ACCOUNTS, MODEL
from countersign.settings import Settings, variable
from countersign.sources import Sources
from countersign.tools import read_variables

_SETUP = "in Settings, or with `countersign setup`"


def notes(left_out: LeftOut, sources: Sources, team: Team, written: Collection[Path]) -> list[str]:
    settings = sources.usable()
    return [
        *filter(None, (_secret(name, settings) for name in SECRETS if name in left_out.secrets)),
        *_cut_from_settings(sources),
        *_of_team(team),
        *(
            f"{variable(name)}={value} came from the environment or .env, and is not set here. "
            "Set it again if you need it."
            for name, value in left_out.outside.items()
            if name not in sources.values
        ),
        *_files(left_out, sources.home, written),
    ]


def _secret(name: str, settings: Settings) -> str | None:
    account = next((each for each in ACCOUNTS if each.secret == name), None)
    if getattr(settings, name) or (account and account.password(settings)):
        return None
    if account and account.connected(settings):
        return f"{account.title} ({account.describe(settings)}): enter its password again {_SETUP}."
    if account:
        return f"{account.title}: connect it again, with its password, {_SETUP}."
    if name in MODEL.fields:
        return f"Model: enter the key ({variable(name)}) again {_SETUP}."
    if name == "google_client_secret":
        return "Google: sign in again, with your client's secret: `countersign setup gmail`."
    if name == "token":
        return "This home has its own token. `countersign login` signs you in."
    return f"Enter {name} again in config.toml, or set {variable(name)}."


def _cut_from_settings(sources: Sources) -> Iterator[str]:
    for name, value in sources.config.items():
        if LEFT_OUT in str(value):
            yield f"config.toml: in {name}, replace {LEFT_OUT} by what stood there."


def _of_team(team: Team) -> Iterator[str]:
    tables = {
        **{f"agents.{name}": table for name, table in team.agents.items()},
        **{f"models.{name}": table for name, table in team.models.items()},
        **{f"mcp.{name}": table for name, table in team.mcp.items()},
        **({"search": team.search} if team.search else {}),
    }
    for heading, table in tables.items():
        if keys := ", ".join(table.left_out):
            yield f"team.toml: in {keys} of [{heading}], replace {LEFT_OUT} by what stood there."
    for name, heading in variables_named_by(team):
        if not read_variables([name])[name]:
            yield f"team.toml: [{heading}] needs {name}. Set it in .env or in the environment."


def _files(left_out: LeftOut, home: Path, written: Collection[Path]) -> Iterator[str]:
    for name, why in left_out.files.items():
        if why is Why.CUT and Path(name) in written:
            yield f"{why.about(name)} Replace {LEFT_OUT} by it."
        elif why is not Why.CUT and not os.path.lexists(home / name):
            yield f"{why.about(name)} Copy it here if you need it."
