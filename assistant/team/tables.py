"""What the tables of team.toml have in common. No message repeats a value: it may be a secret."""

import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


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
