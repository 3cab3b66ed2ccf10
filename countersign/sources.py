"""Reading the settings: the environment, then `.env`, then `config.toml`, then saved secrets."""

import difflib
import io
import os
import re
import stat
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic import ValidationError

from assistant.errors import Invalid, Refusal
from assistant.team.providers import Provider
from countersign.connecting.parts import LOGINS, PARTS, ModelServer, google_client
from countersign.connecting.vault import Vault
from countersign.naming import as_written
from countersign.settings import Origin, Settings, variable

MCP_TOKEN = "COUNTERSIGN_MCP_TOKEN"  # no setting: only `countersign mcp` reads it
_FIELDS = {
    "GEMINI_API_KEY": "google_api_key",  # Google's client reads it if GOOGLE_API_KEY is unset
    **{variable(name): name for name in Settings.model_fields},
}
_MODEL_SERVERS = [ModelServer(provider) for provider in Provider]

Stamp = tuple[object, ...]  # it differs once a file has been written, added or removed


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
    stamp: Stamp  # from before they were read

    def outdated(self) -> bool:
        return stamp_of(self.home) != self.stamp

    def checked(self) -> Settings:
        if faults := self.faults():
            raise Refusal(faults[0])
        return self.usable()

    @property
    def values(self) -> dict[str, Any]:
        return self.secrets | self.config | self.dotenv | self.environment

    def invalid(self) -> dict[str, str]:
        """By setting, a line on what is wrong with it."""
        return {
            name: f"{as_written(self.usable(), name)} is not valid. {text}"
            for name, text in invalid_among(self.values).items()
        }

    def faults(self) -> list[str]:
        named = [line for name, line in self.invalid().items() if not self._foreign(name)]
        return self.unreadable + named

    def ignored(self) -> list[str]:
        """A note on each thing that is given but not used."""
        odd = [line for name, line in self.invalid().items() if self._foreign(name)]
        if not odd or not self.usable().model:
            return self.notes
        return self.notes + [f"{line} Until then, it is ignored." for line in odd]

    def _foreign(self, name: str) -> bool:
        """The variables of a provider that is not in use may be set for another program."""
        of_a_provider = any(name in server.fields for server in _MODEL_SERVERS)
        in_use = ModelServer(self.usable().provider).fields
        return of_a_provider and name not in in_use and bool(self.overriding(name))

    def usable(self, changes: Mapping[str, str] | None = None) -> Settings:
        """The valid settings, with `changes` above every source. An empty change unsets."""
        changes = dict(changes or {})
        for server in _MODEL_SERVERS:
            # Without a saved address, a provider is where the environment says that it is.
            if not changes.get(server.url) and self.overriding(server.url):
                changes.pop(server.url, None)
        return _usable(self.values | changes).coming_from(
            dict.fromkeys(self.dotenv, Origin.DOTENV)
            | dict.fromkeys(self.environment, Origin.ENVIRONMENT)
            | dict.fromkeys(changes, Origin.TYPED)
        )

    def saved(self) -> Settings:
        """The valid settings of `config.toml` alone."""
        return _usable(self.config)

    def overriding(self, name: str) -> str | None:
        """The source, if any, that comes before what is saved."""
        if name in self.environment:
            return "the environment"
        return str(Path(".env").absolute()) if name in self.dotenv else None

    def overridden(self) -> list[str]:
        saved, used = dict(self.saved()), dict(self.usable())
        differing = [name for name in self.config if saved[name] != used[name]]
        return [
            f"{variable(name)} is set in {origin}, so the saved value is not used."
            for name in (*differing, *self.vaulted)
            if (origin := self.overriding(name))
        ]


def load_settings() -> tuple[Settings, list[str]]:
    """The settings, and a note on each thing that is given but not used."""
    sources = read_sources()
    return sources.checked(), sources.ignored()


def stamp_of(home: Path) -> Stamp:
    return _stamp([Path(".env")]) + _stamp(_saved_files(home))


def _saved_files(home: Path) -> list[Path]:
    """Not secrets.json, which Google's renewals write too. Saving always writes config.toml."""
    files = [home / "config.toml", home / "team.toml"]
    with suppress(OSError):
        files += sorted(home.glob("skills/*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))
    return files


def _stamp(paths: Iterable[Path]) -> Stamp:
    found = []
    for path in paths:
        with suppress(OSError):
            state = path.stat()
            if stat.S_ISREG(state.st_mode):  # a pipe's times change whenever it is read
                found.append((path, state.st_ino, state.st_size, state.st_ctime_ns))
    return tuple(found)


def read_sources() -> Sources:
    unreadable: list[str] = []
    stamp = _stamp([Path(".env")])
    given = [read_dotenv(Path(".env"), unreadable), {k.upper(): v for k, v in os.environ.items()}]
    dotenv, environment = (_from_variables(each) for each in given)
    home = _usable(dotenv | environment).home
    stamp += _stamp(_saved_files(home))
    config = _read_toml(home / "config.toml", unreadable)
    ours = {name for each in given for name in each if name.startswith("COUNTERSIGN_")}
    notes = [
        f"{name} is ignored. {_no_such(name, list(_FIELDS))}"
        for name in sorted(ours.difference(_FIELDS, [MCP_TOKEN]))
    ]
    secrets, vaulted = {}, []
    try:
        vaulted = list(Vault(home).servers())
        secrets = _secrets(_usable(config | dotenv | environment), vaulted, notes)
    except Refusal as refusal:
        unreadable.append(str(refusal))
    return Sources(home, environment, dotenv, config, secrets, vaulted, unreadable, notes, stamp)


def _from_variables(variables: Mapping[str, str]) -> dict[str, str]:
    values = {setting: variables[name] for name, setting in _FIELDS.items() if variables.get(name)}
    # Docker's and systemd's files of variables have no way to write a line break.
    if "\n" not in values.get("signature", "\n"):
        values["signature"] = values["signature"].replace("\\n", "\n")
    return values


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise Invalid.from_validation(error) from None


def secret_servers(settings: Settings) -> dict[str, str]:
    """For each secret that can be saved, the server that it would be shown to."""
    servers = {secret: login.server(settings) for secret, login in LOGINS.items()}
    return servers | {"google_client_secret": google_client(settings)}


def invalid_among(values: Mapping[str, Any]) -> dict[str, str]:
    try:
        validate(values)
    except Invalid as invalid:
        return invalid.fields
    return {}


def _usable(values: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in values.items() if value != ""}
    invalid = set(invalid_among(given))
    # Without its server, a key would pass for one to the provider's usual address.
    invalid |= {secret for secret, login in LOGINS.items() if login.url in invalid}
    return validate({name: value for name, value in given.items() if name not in invalid})


def _secrets(settings: Settings, vaulted: list[str], notes: list[str]) -> dict[str, str]:
    servers = secret_servers(settings)
    connected = [login for login in LOGINS.values() if login.connected(settings)]
    wanted = [login.secret for login in connected if not login.password(settings)]
    if settings.google_client_id and not settings.google_client_secret:
        wanted.append("google_client_secret")
    vault, found = Vault(settings.home), {}
    for name in filter(vaulted.__contains__, wanted):
        if secret := vault.get(name, servers[name]):
            found[name] = secret
        else:
            title = next((part.title for part in PARTS.values() if name in part.fields), "Google")
            notes.append(
                f"{title}: the saved secret is for another server or user, so it is not used. "
                "Enter the right one in Settings."
            )
    return found


def read_dotenv(path: Path, unreadable: list[str]) -> dict[str, str]:
    """The stock reader expands `${...}` even in quotes, and skips a line it cannot parse."""
    try:
        text = path.read_text("utf-8-sig") if path.is_file() or path.is_fifo() else ""
        if "\0" in text:
            raise UnicodeError("it is not UTF-8")
    except (OSError, UnicodeError) as error:
        unreadable.append(_unreadable(path, error))
        return {}
    values = {}
    for name, value, original, failed in parse_stream(io.StringIO(text)):
        # "NAME:value" parses, as a name that has no value.
        if failed or (name and value is None and not name.isidentifier()):
            blank_lines = re.split(r"\S", original.string, maxsplit=1)[0].count("\n")
            # The message never repeats the line, which may hold a password.
            unreadable.append(
                f"{path.absolute()} cannot be read at line {original.line + blank_lines}. "
                "Write it as NAME=value, and close any quote."
            )
        elif name:
            values[name.upper()] = value or ""
    return {name: value for name, value in values.items() if value}


def _read_toml(path: Path, unreadable: list[str]) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        unreadable.append(_unreadable(path, error))
        return {}
    known = [name for name in Settings.model_fields if name != "home"]
    for name in values:
        if name not in known:
            unreadable.append(f"{path} sets {name!r}. {_no_such(name, known)}")
    return {name: value for name, value in values.items() if name in known and value != ""}


def _unreadable(path: Path, cause: object) -> str:
    return f"{path.absolute()} cannot be read ({cause}). Mend it, and save it as UTF-8."


def _no_such(name: str, known: list[str]) -> str:
    def bare(setting: str) -> str:
        return setting.lower().removeprefix("countersign_")

    spellings = {bare(setting): setting for setting in known}
    close = difflib.get_close_matches(bare(name), spellings, n=1, cutoff=0.85)
    return "There is no such setting." + (f" Did you mean {spellings[close[0]]}?" if close else "")
