"""The [models.NAME] tables: where a model is, what stands in for it, and how often it is called."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated

from pydantic import Field

from assistant.team.providers import Provider
from assistant.team.tables import Table, Url, Variable

DEFAULT = "default"  # the model that the settings name
TRIAGE = "triage"


Name = Annotated[str, Field(min_length=1)]


class Model(Table):
    model: Name | None = None
    provider: Provider | None = None
    base_url: Url | None = None
    api_key_env: Variable | None = None
    fallbacks: tuple[Name, ...] = ()
    calls_per_minute: Annotated[float, Field(ge=1, strict=True, allow_inf_nan=False)] | None = None

    def provider_beside(self, default: Provider) -> Provider:
        return self.provider or (Provider.COMPATIBLE if self.base_url else default)


_SETTINGS = {
    "model": "COUNTERSIGN_MODEL",
    "provider": "COUNTERSIGN_MODEL_PROVIDER",
    "base_url": "the provider's address, such as OPENAI_BASE_URL,",
    "api_key_env": "the provider's key, such as OPENAI_API_KEY,",
}


def faults(models: Mapping[str, Model]) -> Iterator[tuple[str, str]]:
    """The whole key, such as `models.fast.model`, and what to do about it."""
    for name, table in models.items():
        for key, message in _faults(name, table):
            yield f"models.{name}.{key}", message
        for fallback in table.fallbacks:
            if cause := misspelt(fallback, models):
                yield f"models.{name}.fallbacks", cause


def misspelt(name: str, tables: Collection[str]) -> str | None:
    """A slip in a local model's name would send its agent's mail to the default server."""
    close = difflib.get_close_matches(name.lower(), tables, n=1, cutoff=0.8)
    if name in (DEFAULT, *tables) or not close:
        return None
    return (
        f"There is no such table, so {name!r} would go to the default server. Did you mean "
        f"{close[0]}? If not, give it a table of its own."
    )


def _faults(name: str, table: Model) -> Iterator[tuple[str, str]]:
    if name == DEFAULT:
        for key, setting in _SETTINGS.items():
            if getattr(table, key):
                yield key, f"The default model takes this from the settings. Set {setting} instead."
    elif table.model is None:
        yield "model", "This is required. Give the name by which the server knows the model."
    elif table.base_url and table.api_key_env == Provider.OPENAI.server.key_variable:
        yield "api_key_env", "That key is for the default server only. Name another variable."
    if len({name, *table.fallbacks}) <= len(table.fallbacks):
        yield "fallbacks", f"Name each model once, and leave out {name!r} itself."
