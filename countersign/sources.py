"""Reading the settings: the environment, then `.env`, then `config.toml`, then saved secrets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from assistant.errors import Invalid, Refusal
from countersign.connecting.parts import PARTS, google_client
from countersign.connecting.vault import Vault
from countersign.setting_files import no_such, read_dotenv, read_toml
from countersign.settings import Settings, variable

MCP_TOKEN = "COUNTERSIGN_MCP_TOKEN"  # no setting: only `countersign mcp` reads it
_FIELDS = {variable(name): name for name in Settings.model_fields}


@dataclass(frozen=True)
class Sources:
    """All that could be read, even where some could not: `setup` is how that gets mended."""

    home: Path
    environment: dict[str, str] = field(repr=False)
    dotenv: dict[str, str] = field(repr=False)
    config: dict[str, Any] = field(repr=False)
    secrets: dict[str, str] = field(repr=False)
    vaulted: list[str]  # the names of all saved secrets, used or not
    unreadable: list[str]
    notes: list[str]

    @property
    def values(self) -> dict[str, Any]:
        return self.secrets | self.config | self.dotenv | self.environment

    def faults(self) -> list[str]:
        invalid = _invalid(self.values)
        named = [f"{variable(name)} is not valid. {text}" for name, text in invalid.items()]
        return self.unreadable + named

    def usable(self, changes: Mapping[str, str] | None = None) -> Settings:
        """The valid settings, with `changes` above every source. An empty change unsets."""
        return _usable(self.values | dict(changes or {}))

    def overriding(self, name: str) -> str | None:
        """The source, if any, that comes before what is saved."""
        if name in self.environment:
            return "the environment"
        return str(Path(".env").absolute()) if name in self.dotenv else None

    def overridden(self) -> list[str]:
        differing = [name for name, value in self.config.items() if value != self.values[name]]
        return [
            f"{variable(name)} is set in {origin}, so the saved value is not used."
            for name in (*differing, *self.vaulted)
            if (origin := self.overriding(name))
        ]


def load_settings() -> tuple[Settings, list[str]]:
    """The settings, and a note on each thing that is given but not used."""
    sources = read_sources()
    if faults := sources.faults():
        raise Refusal(faults[0])
    return sources.usable(), sources.notes


def read_sources() -> Sources:
    unreadable: list[str] = []
    given = [read_dotenv(Path(".env"), unreadable), {k.upper(): v for k, v in os.environ.items()}]
    dotenv, environment = (
        {_FIELDS[name]: value for name, value in each.items() if value and name in _FIELDS}
        for each in given
    )
    home = _usable(dotenv | environment).home
    config = read_toml(home / "config.toml", unreadable)
    ours = {name for each in given for name in each if name.startswith("COUNTERSIGN_")}
    notes = [
        f"{name} is ignored. {no_such(name, list(_FIELDS))}"
        for name in sorted(ours.difference(_FIELDS, [MCP_TOKEN]))
    ]
    secrets, vaulted = {}, []
    try:
        vaulted = list(Vault(home).servers())
        secrets = _secrets(_usable(config | dotenv | environment), vaulted, notes)
    except Refusal as refusal:
        unreadable.append(str(refusal))
    return Sources(home, environment, dotenv, config, secrets, vaulted, unreadable, notes)


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise Invalid.from_validation(error) from None


def secret_servers(settings: Settings) -> dict[str, str]:
    """For each secret that can be saved, the server that it would be shown to."""
    servers = {part.secret: part.server(settings) for part in PARTS.values()}
    return servers | {"google_client_secret": google_client(settings)}


def _invalid(values: Mapping[str, Any]) -> dict[str, str]:
    try:
        validate(values)
    except Invalid as invalid:
        return invalid.fields
    return {}


def _usable(values: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in values.items() if value != ""}
    invalid = set(_invalid(given))
    # Without its server, a key would pass for one to OpenAI.
    invalid |= {part.secret for part in PARTS.values() if part.url in invalid}
    return validate({name: value for name, value in given.items() if name not in invalid})


def _secrets(settings: Settings, vaulted: list[str], notes: list[str]) -> dict[str, str]:
    servers = secret_servers(settings)
    connected = [part for part in PARTS.values() if part.connected(settings)]
    wanted = [part.secret for part in connected if not part.password(settings)]
    if settings.google_client_id and not settings.google_client_secret:
        wanted.append("google_client_secret")
    vault, found = Vault(settings.home), {}
    for name in filter(vaulted.__contains__, wanted):
        if secret := vault.get(name, servers[name]):
            found[name] = secret
        else:
            notes.append(
                f"The saved {variable(name)} is for another server or user, so it is not used. "
                "Run `countersign setup` to enter the right one."
            )
    return found
