"""What a home still lacks after a restore, each with the way to supply it."""

import os
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from assistant.accounts.naming import MAIN
from assistant.team import Team
from assistant.team.tables import LEFT_OUT
from countersign.backups.contents import SECRETS, LeftOut, Why, variables_named_by
from countersign.connecting.parts import ACCOUNTS, MODEL, microsoft_grant_name
from countersign.settings import Settings, variable
from countersign.sources import Sources
from countersign.tools import read_variables


def notes(left_out: LeftOut, sources: Sources, team: Team, written: Collection[Path]) -> list[str]:
    further = (
        f"Account {name}: {note}"
        for name, its in left_out.accounts.items()
        if name in sources.accounts
        for note in _of_account(its, sources.of_account(name))
    )
    return [
        *_of_account(left_out, sources),
        *further,
        *_of_team(team),
        *_files(left_out, sources.home, written),
    ]


def _of_account(left_out: LeftOut, sources: Sources) -> Iterator[str]:
    settings = sources.usable()
    yield from filter(None, (_secret(it, settings) for it in SECRETS if it in left_out.secrets))
    if (user := settings.microsoft_user) and microsoft_grant_name(user) not in sources.vaulted:
        yield f"Microsoft: sign in again as {user}, {_setup(settings, 'microsoft')}."
    yield from _cut_from_settings(sources)
    for name, value in left_out.outside.items():
        if name not in sources.values:
            yield (
                f"{sources.variable(name)}={value} came from the environment or .env, and is not "
                "set here. Set it again if you need it."
            )


def _secret(name: str, settings: Settings) -> str | None:
    account, setup = next((it for it in ACCOUNTS if it.secret == name), None), _setup(settings)
    if getattr(settings, name) or (account and account.password(settings)):
        return None
    if account and account.connected(settings):
        return f"{account.title} ({account.describe(settings)}): enter its password again {setup}."
    if account:
        return f"{account.title}: connect it again, with its password, {setup}."
    if name in MODEL.fields:
        return f"Model: enter the key ({variable(name)}) again {setup}."
    if name == "google_client_secret":
        return f"Google: sign in again, with your client's secret, {_setup(settings, 'gmail')}."
    if name == "telegram_token":
        return "Telegram: enter the bot's token again in Settings, and pair your chat."
    if name == "token":
        return "This home has its own token. `countersign login` signs you in."
    return f"Enter {name} again in config.toml, or set {variable(name)}."


def _setup(settings: Settings, *preset: str) -> str:
    account = () if settings.account == MAIN else ("--account", settings.account)
    return f"in Settings, or with `{shlex.join(['countersign', 'setup', *preset, *account])}`"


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
