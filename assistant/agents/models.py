"""Connecting to an OpenAI-compatible model, and saying why a call failed."""

import os

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from assistant.agents.streaming import StreamingClient

# The client waits longer before each, and honours Retry-After. It retries on 408, 409, 429,
# 5xx, timeouts and lost connections.
RETRIES = 3
OPENAI_URL = "https://api.openai.com/v1"

_EXPLANATIONS: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelAuthenticationError, "refused the API key. Check OPENAI_API_KEY"),
    (exceptions.ModelPermissionDeniedError, "denied access. Check what OPENAI_API_KEY may use"),
    (
        exceptions.ModelNotFoundError,
        "does not know this model. Check COUNTERSIGN_MODEL and OPENAI_BASE_URL",
    ),
    (exceptions.ModelRateLimitError, "is over its rate limit or quota. Wait, or check your plan"),
    (exceptions.ModelTimeoutError, "did not answer in time. Raise COUNTERSIGN_MODEL_TIMEOUT"),
    (
        exceptions.ModelConnectionError,
        "could not be reached. Check that it is running, and OPENAI_BASE_URL",
    ),
    (exceptions.ContextOverflowError, "found the conversation too long. Start a shorter one"),
    (exceptions.ModelInvalidRequestError, "refused the call. Check that the model can call tools"),
    (exceptions.ModelAPIError, "is failing. Wait until it has recovered"),
    (Exception, "gave an answer that cannot be used. Check OPENAI_BASE_URL"),
)


def connect(
    name: str, api_key: str | None, base_url: str | None, timeout: float, retries: int = RETRIES
) -> BaseChatModel:
    return ChatOpenAI(
        model=name,
        api_key=SecretStr(api_key or "not-needed"),  # local servers have none; the client insists
        # Named outright, or the client would take an empty OPENAI_BASE_URL for an address.
        base_url=base_url or OPENAI_URL,
        # Left alone, the client picks the Responses API by the model's name, and most other
        # servers do not have it.
        use_responses_api=False if base_url else None,
        timeout=timeout,
        max_retries=retries,
        http_client=StreamingClient(proxy=os.environ.get("OPENAI_PROXY") or None),
        # These are for a client of LangChain's making. Beside ours they raise or warn.
        openai_proxy=None,
        http_socket_options=(),
    )


def explain(error: Exception, model: BaseChatModel) -> str:
    if not isinstance(model, ChatOpenAI):
        return f"The model failed ({type(error).__name__}). Retry the request."
    explanation = next(text for kind, text in _EXPLANATIONS if isinstance(error, kind))
    body = getattr(error, "body", None)
    detail = str(body.get("message", body) if isinstance(body, dict) else body or error)
    if isinstance(model.openai_api_key, SecretStr):
        detail = detail.replace(model.openai_api_key.get_secret_value(), "[key]")
    status = f"HTTP {code}: " if (code := getattr(error, "status_code", None)) else ""
    return (
        f"The server of the model {model.model_name} {explanation}, then retry. "
        f"({status}{' '.join(detail.split())[:300]})"
    )
