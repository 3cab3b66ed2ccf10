"""The tables of team.toml for models and servers. They name secrets, and never hold them.

No message repeats a value, which may be a secret all the same.
"""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from assistant.team.providers import Provider

DEFAULT = "default"  # the model that the settings name
TRIAGE = "triage"
LEFT_OUT = "LEFT-OUT-OF-THE-BACKUP"  # stands where a secret did
TAVILY_URL = "https://api.tavily.com"

Name = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=3600)]

_STDIO_KEYS = ("command", "args", "cwd", "env", "pass_env")
_HTTP_KEYS = ("url", "api_key_env", "headers_env")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def left_out(self) -> tuple[str, ...]:
        """The keys from which a backup has cut a secret that is yet to be put back."""
        values = self.model_dump()
        values |= {f"env.{name}": value for name, value in values.pop("env", {}).items()}
        return tuple(key for key, value in values.items() if LEFT_OUT in str(value))


def _url(value: str) -> str:
    with suppress(ValueError):
        url = urlsplit(value)
        plain = value.isprintable() and " " not in value and "@" not in url.netloc
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return value
    raise ValueError("Write it as https://HOST/PATH, and name any key's variable with api_key_env.")


def _variable(value: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", value):
        raise ValueError(
            'Give the name of an environment variable, in capitals, such as "MY_API_KEY", and not '
            "the secret itself."
        )
    return value


Url = Annotated[str, AfterValidator(_url)]
Variable = Annotated[str, AfterValidator(_variable)]


class Model(Table):
    """[models.NAME]: where a model is, what stands in for it, and how often it is called."""

    model: Name | None = None
    provider: Provider | None = None
    base_url: Url | None = None
    api_key_env: Variable | None = None
    fallbacks: tuple[Name, ...] = ()
    calls_per_minute: Annotated[float, Field(ge=1, strict=True, allow_inf_nan=False)] | None = None

    def provider_beside(self, default: Provider) -> Provider:
        return self.provider or (Provider.COMPATIBLE if self.base_url else default)


class McpServer(Table):
    """[mcp.NAME]"""

    command: str | None = None
    args: tuple[str, ...] = ()
    cwd: str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    pass_env: tuple[Variable, ...] = ()

    url: Url | None = None
    api_key_env: Variable | None = None
    headers_env: dict[str, Variable] = Field(default_factory=dict)

    read_only: tuple[str, ...] = ()
    trusted: bool = False  # with private data
    sees_preferences: bool = False
    public: bool = False  # its results are
    timeout: Seconds = 60
    connect_timeout: Seconds = 30

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("Give either command, for a program, or url, for a server over HTTP.")
        own, others = ("url", _STDIO_KEYS) if self.url else ("command", _HTTP_KEYS)
        if stray := [key for key in others if getattr(self, key)]:
            raise ValueError(f"{stray[0]} does not go with {own}. Remove it.")
        if any("*" in name for name in self.read_only):
            raise ValueError("read_only takes no *, as a server may add tools. Name each one.")
        return self

    @property
    def variables(self) -> list[str]:
        """Those that hold its secrets."""
        return list(filter(None, [self.api_key_env, *self.headers_env.values(), *self.pass_env]))

    @property
    def place(self) -> str:
        """For cards. A path or an argument may hold a secret all the same, so neither shows."""
        return urlsplit(self.url).netloc if self.url else PurePath(str(self.command)).name

    @property
    def fingerprint(self) -> str:
        """It changes when calls would go elsewhere, or as someone else."""
        return _digest(self.model_dump(include={*_STDIO_KEYS, *_HTTP_KEYS}))


class Search(Table):
    """[search]"""

    provider: Literal["searxng", "tavily"]
    url: Url | None = None
    api_key_env: Variable | None = None
    trusted: bool = False
    sees_preferences: bool = False
    timeout: Seconds = 20

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.provider == "searxng" and not self.url:
            raise ValueError('SearXNG needs its address. Add url = "https://...".')
        if self.provider == "tavily" and not self.api_key_env:
            raise ValueError('Tavily needs a key. Add api_key_env = "TAVILY_API_KEY".')
        return self

    @property
    def address(self) -> str:
        return self.url or TAVILY_URL

    @property
    def place(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def fingerprint(self) -> str:
        return _digest([self.provider, self.address, self.api_key_env])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
