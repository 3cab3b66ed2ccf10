"""Reading the settings: the environment, then `.env`, then `config.toml`, then saved secrets."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from assistant.accounts.naming import MAIN
from assistant.errors import Refusal
from assistant.team.providers import Provider
from countersign.account_tables import fault_in_name, tables_in, unknown_keys, variables_of
from countersign.connecting.parts import ModelServer
from countersign.connecting.vault import Vault
from countersign.naming import as_written
from countersign.saved_secrets import BOT_TOKEN, Saved, read_secrets
from countersign.setting_files import no_such, read_config, read_dotenv
from countersign.settings import OWN, AccountSettings, Fault, Origin, Settings, variable
from countersign.validating import invalid_among, valid_part

MCP_TOKEN = "COUNTERSIGN_MCP_TOKEN"  # no setting: only `countersign mcp` reads it
_FIELDS = {
    "GEMINI_API_KEY": "google_api_key",  # Google's client reads it if GOOGLE_API_KEY is unset
    **{variable(name): name for name in Settings.model_fields if name != "accounts"},
}
_MODEL_SERVERS = [ModelServer(provider) for provider in Provider]

Stamp = tuple[object, ...]  # it differs once a file has been written, added or removed


@dataclass(frozen=True)
class Given:
    """What each source has for one account. The first account's also has what holds for all."""

    environment: dict[str, str] = field(default_factory=dict, repr=False)
    dotenv: dict[str, str] = field(default_factory=dict, repr=False)
    config: dict[str, Any] = field(default_factory=dict, repr=False)
    saved: Saved = field(default_factory=Saved)
    miswritten: tuple[str, ...] = ()  # the faults in its table's name and keys

    @property
    def values(self) -> dict[str, Any]:
        return self.saved.secrets | self.config | self.dotenv | self.environment

    @property
    def origins(self) -> dict[str, Origin]:
        dotenv = dict.fromkeys(self.dotenv, Origin.DOTENV)
        return dotenv | dict.fromkeys(self.environment, Origin.ENVIRONMENT)


@dataclass(frozen=True)
class Sources:
    """All that could be read, even where some could not: `setup` is how that gets mended."""

    home: Path
    accounts: dict[str, Given]  # the first one too
    unreadable: list[str]
    notes: list[str]
    stamp: Stamp  # from before they were read
    account: str = MAIN  # whose values are asked for and changed

    def of_account(self, name: str) -> "Sources":
        """An account that is not there yet has nothing."""
        return replace(self, accounts=self.accounts | {name: self._of(name)}, account=name)

    def with_config(self, added: Mapping[str, Any]) -> "Sources":
        given = replace(self.given, config=self.config | dict(added))
        return replace(self, accounts=self.accounts | {self.account: given})

    @property
    def given(self) -> Given:
        return self._of(self.account)

    @property
    def config(self) -> dict[str, Any]:
        return self.given.config

    @property
    def vaulted(self) -> list[str]:
        return self.given.saved.names

    @property
    def values(self) -> dict[str, Any]:
        return self.given.values

    def outdated(self) -> bool:
        return stamp_of(self.home) != self.stamp

    def checked(self) -> Settings:
        if faults := self.faults():
            raise Refusal(faults[0])
        return self.usable()

    def invalid(self) -> dict[str, str]:
        """By setting, a line on what is wrong with it."""
        return self._invalid(self._settings({}), self.account)

    def faults(self) -> list[str]:
        """Those that hold all work. The only account's do, since nothing else could go on."""
        first, alone = self.of_account(MAIN), len(self.accounts) == 1
        locked = {key: it for key, it in first.given.saved.unreadable.items() if key != BOT_TOKEN}
        causes = locked | first.invalid()
        ours = [name for name in causes if (alone or name not in OWN) and not first._foreign(name)]
        return self.unreadable + list(dict.fromkeys(causes[name] for name in ours))

    def ignored(self) -> list[str]:
        """A note on each thing that is given but not used."""
        notes = self.notes + [note for it in self.accounts.values() for note in it.saved.notes]
        odd = [line for name, line in self.invalid().items() if self._foreign(name)]
        if not odd or not self.usable().model:
            return notes
        return notes + [f"{line} Until then, it is ignored." for line in odd]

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
        settings = self._settings(changes)
        faults = dict(self._account_faults(settings)) if len(self.accounts) > 1 else {}
        return settings.with_faults(faults).of_account(self.account)

    def saved(self) -> Settings:
        """The valid settings of `config.toml` alone."""
        return valid_part(Settings, self.config)

    def overriding(self, name: str) -> str | None:
        """The source, if any, that comes before what is saved."""
        if name in self.given.environment:
            return "the environment"
        return str(Path(".env").absolute()) if name in self.given.dotenv else None

    def variable(self, name: str) -> str:
        return variable(name, self.account)

    def overridden(self) -> list[str]:
        saved, used = dict(self.saved()), dict(self.usable())
        differing = [name for name in self.config if saved[name] != used[name]]
        return [
            f"{self.variable(name)} is set in {origin}, so the saved value is not used."
            for name in (*differing, *self.vaulted)
            if (origin := self.overriding(name))
        ]

    def _of(self, account: str) -> Given:
        return self.accounts.get(account, Given())

    def _settings(self, changes: Mapping[str, str]) -> Settings:
        """With the first account at the top."""
        values = {name: given.values for name, given in self.accounts.items()}
        origins = {name: given.origins for name, given in self.accounts.items()}
        values[self.account] |= changes
        origins[self.account] |= dict.fromkeys(changes, Origin.TYPED)
        first = valid_part(Settings, values.pop(MAIN))
        further = {name: valid_part(AccountSettings, each) for name, each in values.items()}
        return first.model_copy(update={"accounts": further}).coming_from(origins)

    def _invalid(self, settings: Settings, account: str) -> dict[str, str]:
        return {
            name: f"{as_written(settings.of_account(account), name)} is not valid. {text}"
            for name, text in invalid_among(self._of(account).values).items()
        }

    def _account_faults(self, settings: Settings) -> Iterator[tuple[str, Fault]]:
        for account, given in self.accounts.items():
            causes = given.saved.unreadable | self._invalid(settings, account)
            own = [name for name in causes if name in OWN]
            if given.miswritten:  # a key that is misspelt may have been meant for any part
                yield account, Fault(given.miswritten[0], frozenset(OWN))
            elif own:
                yield account, Fault(causes[own[0]], frozenset(own))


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


def read_sources(adding: str = "") -> Sources:
    """`adding` is an account that has no table yet, but may have variables."""
    unreadable: list[str] = []
    stamp = _stamp([Path(".env")])
    dotenv = read_dotenv(Path(".env"), unreadable)
    environment = {name.upper(): value for name, value in os.environ.items()}

    def given(fields: Mapping[str, str]) -> Given:
        return Given(_from_variables(environment, fields), _from_variables(dotenv, fields))

    home = valid_part(Settings, given(_FIELDS).values).home
    stamp += _stamp(_saved_files(home))
    config = read_config(path := home / "config.toml", unreadable)
    tables = tables_in(config.pop("accounts", {}), path, unreadable)
    if adding:
        tables.setdefault(adding, {})
    accounts = {MAIN: replace(given(_FIELDS), config=config)}
    for name, table in tables.items():
        miswritten = list(unknown_keys(name, table))
        if fault := fault_in_name(name, accounts):
            miswritten.insert(0, f"{name!r} in config.toml cannot name an account. {fault}")
        known = {key: value for key, value in table.items() if key in OWN}
        variables = given({} if fault else variables_of(name))
        accounts[name] = replace(variables, config=known, miswritten=tuple(miswritten))
    notes = list(_unknown_variables({*dotenv, *environment}, tables))
    return _with_secrets(Sources(home, accounts, unreadable, notes, stamp))


def _unknown_variables(names: set[str], accounts: Iterable[str]) -> Iterator[str]:
    known = [*_FIELDS, *(name for account in accounts for name in variables_of(account))]
    for name in sorted(names.difference(known, [MCP_TOKEN])):
        if name.startswith("COUNTERSIGN_ACCOUNTS"):
            fix = "Name an account of config.toml and one of its keys, as in "
            yield f"{name} is ignored. {fix}{variable('imap_password', 'work')}."
        elif name.startswith("COUNTERSIGN_"):
            yield f"{name} is ignored. {no_such(name, known)}"


def _with_secrets(sources: Sources) -> Sources:
    try:
        gone = sorted(Vault(sources.home).accounts() - sources.accounts.keys())
    except Refusal as refusal:
        return replace(sources, unreadable=[*sources.unreadable, str(refusal)])
    settings = sources.usable()
    # Side by side, so that a keyring which does not answer is waited for once.
    with ThreadPoolExecutor() as pool:
        saved = pool.map(read_secrets, map(settings.of_account, sources.accounts))
    accounts = {
        name: replace(given, saved=each)
        for (name, given), each in zip(sources.accounts.items(), saved, strict=True)
    }
    notes = [
        f"The account “{name}” is no longer in config.toml, but its secrets are still saved. "
        f"Delete them with `countersign setup --account {name} --remove`."
        for name in ([] if sources.unreadable else gone)
    ]
    return replace(sources, accounts=accounts, notes=sources.notes + notes)


def _from_variables(variables: Mapping[str, str], fields: Mapping[str, str]) -> dict[str, str]:
    values = {setting: variables[name] for name, setting in fields.items() if variables.get(name)}
    # Docker's and systemd's files of variables have no way to write a line break.
    if "\n" not in values.get("signature", "\n"):
        values["signature"] = values["signature"].replace("\\n", "\n")
    return values
