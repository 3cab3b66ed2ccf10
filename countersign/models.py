"""From the settings and the team to models. Importing LangChain takes seconds, so it is late."""

import logging
import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from assistant.errors import Refusal
from assistant.team import Team
from assistant.team.models import DEFAULT, TRIAGE, Model
from countersign.setting_files import read_dotenv
from countersign.settings import Settings

if TYPE_CHECKING:
    from assistant.agents.model_calls import Models
    from assistant.agents.models import Connection

log = logging.getLogger(__name__)


def build_models(settings: Settings, team: Team) -> "Models":
    from assistant.agents import models
    from assistant.agents.basic.model import BasicModel
    from assistant.agents.model_calls import Models

    _set_tracing(settings)
    if not settings.model:
        # The parser can play an agent only to itself, so it plays all of them or none.
        if team.models or any(agent.model for agent in team.agents.values()):
            fix = "Set COUNTERSIGN_MODEL. Until then, no model of team.toml is called."
            log.warning("models.unused", extra={"fix": fix})
        return Models(lambda name: [BasicModel()])

    # One of each, so that all who call a model share its rate limit.
    connected = cache(lambda name: models.connect(_connection(settings, team, name)))
    for name in (DEFAULT, *team.models):
        connected(name)  # a missing key stops the start, and not a request

    def lineup(name: str) -> list[str]:
        if name == TRIAGE and name not in team.models:
            name = DEFAULT
        return [name, *team.models.get(name, Model()).fallbacks]

    return Models(lambda name: [connected(each) for each in lineup(name)])


def model_key(settings: Settings) -> SecretStr | None:
    if settings.model and not (settings.openai_api_key or settings.openai_base_url):
        raise Refusal(
            "COUNTERSIGN_MODEL is set, so OPENAI_API_KEY or OPENAI_BASE_URL must be set too."
        )
    return settings.openai_api_key


def other_models(team: Team) -> list[str]:
    """All that the team names beside the default, with a table or without."""
    fallbacks = [name for table in team.models.values() for name in table.fallbacks]
    names = [*team.models, *fallbacks, *(agent.model for agent in team.agents.values())]
    return [name for name in dict.fromkeys(names) if name and name != DEFAULT]


def probe_model(settings: Settings, team: Team | None = None, name: str = DEFAULT) -> str:
    from assistant.agents import models, probe

    _set_tracing(settings)
    to = _connection(settings, team, name) if team else _default(settings)
    probe.probe(models.connect(replace(to, retries=0)))
    return f"{to.name} called a tool correctly."


def _default(settings: Settings) -> "Connection":
    from assistant.agents.models import Connection

    name, url = str(settings.model), settings.openai_base_url
    return Connection(name, url, model_key(settings), settings.model_timeout)


def _connection(settings: Settings, team: Team, name: str) -> "Connection":
    from assistant.agents.models import RETRIES_BEFORE_FALLBACK

    table, to = team.models.get(name, Model()), _default(settings)
    origins = to.origins
    if name != DEFAULT:
        to = replace(to, name=table.model or name)
        origins = replace(origins, name="its name in team.toml")
    if table.base_url:
        to = replace(to, base_url=table.base_url, key=None)
        origins = replace(origins, url=f"models.{name}.base_url", key=f"models.{name}.api_key_env")
    if table.api_key_env:
        to = replace(to, key=_key(name, table.api_key_env))
        origins = replace(origins, key=table.api_key_env)
    if table.fallbacks:
        to = replace(to, retries=RETRIES_BEFORE_FALLBACK)
    return replace(to, calls_per_minute=table.calls_per_minute, origins=origins)


def _key(model: str, variable: str) -> SecretStr:
    key = os.environ.get(variable) or read_dotenv(Path(".env"), []).get(variable, "")
    if not re.fullmatch(r"[!-~]+", key):
        fault = "has spaces or other characters that no key has" if key else "is not set"
        raise Refusal(
            f"team.toml: models.{model}.api_key_env: {variable} {fault}. "
            "Set it to the key, in the environment or in .env."
        )
    return SecretStr(key)


def _set_tracing(settings: Settings) -> None:
    from assistant.agents import tracing

    key, endpoint = settings.langsmith_api_key, settings.langsmith_endpoint
    if not settings.tracing:
        tracing.turn_off()
    elif key or endpoint:
        tracing.turn_on(
            endpoint, key.get_secret_value() if key else None, settings.langsmith_project
        )
    else:
        raise Refusal(
            "COUNTERSIGN_TRACING is on, so LANGSMITH_API_KEY or LANGSMITH_ENDPOINT must be set too."
        )
