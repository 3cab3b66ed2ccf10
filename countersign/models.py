"""From the settings and the team to models. Importing LangChain takes seconds, so it is late."""

from typing import TYPE_CHECKING

from assistant.errors import Refusal
from assistant.team import Team
from countersign.settings import Settings

if TYPE_CHECKING:
    from assistant.agents.model_calls import Models


def build_models(settings: Settings, team: Team) -> "Models":
    from assistant.agents import models
    from assistant.agents.basic.model import BasicModel
    from assistant.agents.model_calls import Models

    if not settings.model:
        return Models(BasicModel())
    key, url = model_key(settings), settings.openai_base_url
    return Models(models.connect(settings.model, key, url, settings.model_timeout))


def model_key(settings: Settings) -> str | None:
    if settings.openai_api_key:
        return settings.openai_api_key.get_secret_value()
    if settings.model and not settings.openai_base_url:
        raise Refusal(
            "COUNTERSIGN_MODEL is set, so OPENAI_API_KEY or OPENAI_BASE_URL must be set too."
        )
    return None


def probe_model(settings: Settings) -> str:
    from assistant.agents import models, probe

    name, key, url = str(settings.model), model_key(settings), settings.openai_base_url
    probe.probe(models.connect(name, key, url, settings.model_timeout, retries=0))
    return f"{name} called a tool correctly."
