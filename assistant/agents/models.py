"""Connecting to an OpenAI-compatible model, and saying why a call failed."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import httpx2
from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langchain_core.rate_limiters import InMemoryRateLimiter
from pydantic import Field, SecretStr

from assistant.agents.chat import Chat
from assistant.agents.streaming import StreamingClient

# The client waits longer before each, and honours Retry-After. It retries on 408, 409, 429,
# 5xx, timeouts and lost connections.
RETRIES = 3
RETRIES_BEFORE_FALLBACK = 1
OPENAI_URL = "https://api.openai.com/v1"

_EXPLANATIONS: tuple[tuple[type[Exception], str, str], ...] = (
    (exceptions.ModelAuthenticationError, "refused the API key", "Check {key}"),
    (exceptions.ModelPermissionDeniedError, "denied access", "Check what {key} may use"),
    (exceptions.ModelNotFoundError, "does not know this model", "Check {name} and {url}"),
    (exceptions.ModelRateLimitError, "is over its rate limit or quota", "Wait, or check your plan"),
    (exceptions.ModelTimeoutError, "did not answer in time", "Raise COUNTERSIGN_MODEL_TIMEOUT"),
    (
        exceptions.ModelConnectionError,
        "could not be reached",
        "Check that it is running, and {url}",
    ),
    (exceptions.ContextOverflowError, "found the conversation too long", "Start a shorter one"),
    (
        exceptions.ModelInvalidRequestError,
        "refused the call",
        "Check that the model can call tools",
    ),
    (exceptions.ModelAPIError, "is failing", "Wait until it has recovered"),
    (Exception, "gave an answer that cannot be used", "Check {url}"),
)


@dataclass(frozen=True)
class Origins:
    """Where the owner has set each part of a connection, for an error to point there."""

    name: str = "COUNTERSIGN_MODEL"
    url: str = "OPENAI_BASE_URL"
    key: str = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Connection:
    name: str
    base_url: str | None
    key: SecretStr | None
    timeout: float
    retries: int = RETRIES
    calls_per_minute: float | None = None
    origins: Origins = Origins()


class _Chat(Chat):
    origins: Origins = Field(exclude=True)


def connect(to: Connection) -> BaseChatModel:
    key = to.key or SecretStr("not-needed")  # local servers have none; the client insists
    elsewhere = to.origins.url != Origins.url
    hooks: list[Callable[..., None]] = [partial(_show_only, key)] if elsewhere else []
    return _Chat(
        model=to.name,
        api_key=key,
        # Named outright, or the client would take an empty OPENAI_BASE_URL for an address.
        base_url=to.base_url or OPENAI_URL,
        # Left alone, the client picks the Responses API by the model's name, and most other
        # servers do not have it.
        use_responses_api=False if to.base_url else None,
        timeout=to.timeout,
        max_retries=to.retries,
        rate_limiter=_limiter(to.calls_per_minute) if to.calls_per_minute else None,
        http_client=StreamingClient(
            proxy=os.environ.get("OPENAI_PROXY") or None, event_hooks={"request": hooks}
        ),
        # These are for a client of LangChain's making. Beside ours they raise or warn.
        openai_proxy=None,
        http_socket_options=(),
        origins=to.origins,
    )


def name_of(model: BaseChatModel) -> str | None:
    """None for basic mode, which is no model."""
    return model.model_name if isinstance(model, _Chat) else None


def cause(error: Exception) -> str:
    """What the server did, in words that quote nothing."""
    return _explanation(error)[0]


def explain(error: Exception, model: BaseChatModel) -> str:
    if not isinstance(model, _Chat):
        return f"The model failed ({type(error).__name__}). Retry the request."
    what, fix = _explanation(error)
    body = getattr(error, "body", None)
    detail = str(body.get("message", body) if isinstance(body, dict) else body or error)
    if isinstance(model.openai_api_key, SecretStr):
        detail = detail.replace(model.openai_api_key.get_secret_value(), "[key]")
    status = f"HTTP {code}: " if (code := getattr(error, "status_code", None)) else ""
    return (
        f"The server of the model {model.model_name} {what}. "
        f"{fix.format_map(asdict(model.origins))}, then retry. "
        f"({status}{' '.join(detail.split())[:300]})"
    )


def _explanation(error: Exception) -> tuple[str, str]:
    # LangChain looks for this code in the error's text, where the client does not put it.
    if getattr(error, "code", None) == "context_length_exceeded":
        error = exceptions.ContextOverflowError()
    return next((what, fix) for kind, what, fix in _EXPLANATIONS if isinstance(error, kind))


def _limiter(calls_per_minute: float) -> InMemoryRateLimiter:
    """Calls are evenly spaced. With a burst, one minute could see more than the limit."""
    limiter = InMemoryRateLimiter(requests_per_second=calls_per_minute / 60)
    limiter.available_tokens = 1  # it starts empty, which would hold up the very first call
    return limiter


def _show_only(key: SecretStr, request: httpx2.Request) -> None:
    """The client adds headers from the environment, which are meant for the default server."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = (line.partition(":")[0].strip() for line in custom)
    for name in ("OpenAI-Organization", "OpenAI-Project", *names):
        request.headers.pop(name, None)
    request.headers["Authorization"] = f"Bearer {key.get_secret_value()}"
