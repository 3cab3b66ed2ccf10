"""Reading the settings: the environment first, then `.env`, then `config.toml` in the home."""

import difflib
import io
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic import ValidationError
from pydantic_settings import DotEnvSettingsSource, EnvSettingsSource

from assistant.errors import Invalid, Refusal
from countersign.settings import Settings, variable


def load_settings() -> tuple[Settings, list[str]]:
    """The settings, and a note for each variable that looks like one of ours but is not."""
    dotenv = _DotEnv(Settings, env_file=Path(".env"))
    values = {**dotenv(), **EnvSettingsSource(Settings, env_ignore_empty=True)()}
    home = _validated({"home": values["home"]} if "home" in values else {}).home
    settings = _validated({**_toml(home / "config.toml"), **values})

    known = [variable(field) for field in Settings.model_fields]
    given = {name.upper() for name in (*os.environ, *dotenv.env_vars)}
    strays = sorted(name for name in given.difference(known) if name.startswith("COUNTERSIGN_"))
    return settings, [f"{name} is ignored. {_no_such(name, known)}" for name in strays]


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        field, message = next(iter(Invalid.from_validation(error).fields.items()))
        raise Refusal(f"{variable(field)} is not valid. {message}") from None


class _DotEnv(DotEnvSettingsSource):
    """The stock reader expands `${...}` even in quotes, and skips a line it cannot parse."""

    def _read_env_file(self, file_path: Path) -> dict[str, str]:
        try:
            text = file_path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise _unreadable(file_path, error) from None
        if "\0" in text:
            raise _unreadable(file_path, "it is not UTF-8")
        values = {}
        for name, value, original, failed in parse_stream(io.StringIO(text)):
            # "NAME:value" parses, as a name that has no value.
            if failed or (name and value is None and not name.isidentifier()):
                blank_lines = re.split(r"\S", original.string, maxsplit=1)[0].count("\n")
                # The message never repeats the line, which may hold a password.
                raise Refusal(
                    f"{file_path.absolute()} cannot be read at line {original.line + blank_lines}. "
                    "Write it as NAME=value, and close any quote."
                )
            if name:
                values[name.lower()] = value
        return {name: value for name, value in values.items() if value}


def _toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise _unreadable(path, error) from None
    known = [field for field in Settings.model_fields if field != "home"]
    for name in values:
        if name not in known:
            raise Refusal(f"{path} sets {name!r}. {_no_such(name, known)}")
    return {name: value for name, value in values.items() if value != ""}


def _unreadable(path: Path, cause: object) -> Refusal:
    return Refusal(f"{path.absolute()} cannot be read ({cause}). Mend it, and save it as UTF-8.")


def _no_such(name: str, known: list[str]) -> str:
    def bare(setting: str) -> str:
        return setting.lower().removeprefix("countersign_")

    spellings = {bare(setting): setting for setting in known}
    close = difflib.get_close_matches(bare(name), spellings, n=1, cutoff=0.85)
    return "There is no such setting." + (f" Did you mean {spellings[close[0]]}?" if close else "")
