"""Making settings of values, some of which may not be valid."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from assistant.errors import Invalid
from countersign.connecting.parts import LOGINS
from countersign.settings import AccountSettings, Settings

S = TypeVar("S", bound=AccountSettings)


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise Invalid.from_validation(error) from None


def invalid_among(values: Mapping[str, Any]) -> dict[str, str]:
    try:
        validate(values)
    except Invalid as invalid:
        return invalid.fields
    return {}


def valid_part(kind: type[S], values: Mapping[str, Any]) -> S:
    given = {name: value for name, value in values.items() if value != ""}
    invalid = set(invalid_among(given))
    # Without its server, a key would pass for one to the provider's usual address.
    invalid |= {secret for secret, login in LOGINS.items() if login.url in invalid}
    invalid |= {"telegram_token"} if "telegram_api_url" in invalid else set()
    return kind.model_validate({name: it for name, it in given.items() if name not in invalid})
