"""The [models.NAME] tables: where a model is, what stands in for it, and how often it is called."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from assistant.team.tables import Table

DEFAULT = "default"  # the model that the settings name
TRIAGE = "triage"


def _url(value: str) -> str:
    with suppress(ValueError):
        url = urlsplit(value)
        plain = re.fullmatch(r"[^@?#\s]+", value) and value.isprintable()
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return value
    raise ValueError("Write it as https://host/v1, and name the key's variable with api_key_env.")


def _variable(value: str) -> str:
    # The message never repeats the value, which may be the key itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", value):
        raise ValueError(
            "Give the name of the environment variable that holds the key, in capitals, "
            'such as "GROQ_API_KEY".'
        )
    return value


Name = Annotated[str, Field(min_length=1)]


class Model(Table):
    model: Name | None = None
    base_url: Annotated[str, AfterValidator(_url)] | None = None
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    fallbacks: tuple[Name, ...] = ()
    calls_per_minute: Annotated[float, Field(ge=1, strict=True, allow_inf_nan=False)] | None = None


_SETTINGS = {
    "model": "COUNTERSIGN_MODEL",
    "base_url": "OPENAI_BASE_URL",
    "api_key_env": "OPENAI_API_KEY",
}


def faults(models: Mapping[str, Model]) -> Iterator[tuple[str, str]]:
    """The whole key, such as `models.fast.model`, and what to do about it."""
    for name, table in models.items():
        for key, message in _faults(name, table):
            yield f"models.{name}.{key}", message


def _faults(name: str, table: Model) -> Iterator[tuple[str, str]]:
    if name == DEFAULT:
        for key, setting in _SETTINGS.items():
            if getattr(table, key):
                yield key, f"The default model takes this from the settings. Set {setting} instead."
    elif table.model is None:
        yield "model", "This is required. Give the name by which the server knows the model."
    elif table.base_url and table.api_key_env == _SETTINGS["api_key_env"]:
        yield "api_key_env", "That key is for the default server only. Name another variable."
    if len({name, *table.fallbacks}) <= len(table.fallbacks):
        yield "fallbacks", f"Name each model once, and leave out {name!r} itself."
