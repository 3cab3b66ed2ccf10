"""Asking a server which models it has that can chat. Nothing else that it says is shown."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError, model_validator

from approvals_ui.connecting import Listing, Preset
from assistant.errors import Invalid
from assistant.team.providers import Provider
from countersign.connecting.parts import ModelServer
from countersign.settings import Settings

SECONDS = 15  # for all pages together
MAX_BYTES = 5_000_000  # of one page
MAX_PAGES = 20
MAX_NAMES = 1000
MAX_NAME_LENGTH = 200

# Most lists do not say what a model is for, so its name has to.
_NO_CHAT = re.compile(
    r"embed|rerank|moderation|whisper|transcribe|realtime|dall-e|\b(tts|audio|image|sora|bge)\b"
    r"|^(babbage|davinci|gpt-3\.5-turbo-instruct)",
    re.IGNORECASE,
)


class _Unlisted(Exception):
    """Its message goes on from "The server"."""


class _Unreached(_Unlisted):
    pass


class _Model(BaseModel):
    name: str = Field("", validation_alias=AliasChoices("id", "name"))
    created: float | str | None = None
    methods: list[str] | None = Field(None, validation_alias="supportedGenerationMethods")
    family: str | None = Field(None, validation_alias=AliasPath("details", "family"))

    @property
    def chats(self) -> bool:
        generates = self.methods is None or "generateContent" in self.methods
        return generates and "bert" not in (self.family or "") and not _NO_CHAT.search(self.name)

    @property
    def age(self) -> float:
        return -self.created if isinstance(self.created, float) else 0


class _Page(BaseModel):
    models: list[_Model] | None = Field(validation_alias=AliasChoices("data", "models"))
    has_more: bool | None = None
    last_id: str | None = None
    next_token: str | None = Field(None, validation_alias="nextPageToken")

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, page: Any) -> Any:
        return {"data": page} if isinstance(page, list) else page

    @property
    def onward(self) -> dict[str, str]:
        """The query for the next page. It is empty on the last."""
        if self.next_token:
            return {"pageToken": self.next_token}
        return {"after_id": self.last_id} if self.has_more and self.last_id else {}


def list_models(preset: Preset, settings: Settings) -> Listing:
    """Raises Invalid for a key that is refused, and for a typed address where nothing answers."""
    try:
        models = sorted(_models(settings), key=lambda model: model.age)
    except _Unlisted as cause:
        if isinstance(cause, _Unreached) and preset.server_question:
            fault = f"The server {cause}. {_how_to_reach(settings)}"
            raise Invalid({preset.server_question.name: fault}) from None
        return Listing(note=f"There is no list of models: the server {cause}. Type a model's name.")
    prefix = "models/" if settings.provider is Provider.GOOGLE else ""
    names = (model.name.removeprefix(prefix).strip() for model in models if model.chats)
    fit = [name for name in names if name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH]
    if fit:
        return Listing(list(dict.fromkeys(fit))[:MAX_NAMES])
    fix = "Fetch one with ollama pull" if settings.provider is Provider.OLLAMA else "Type a name"
    return Listing(note=f"The server lists no model that can chat. {fix}.")


def _how_to_reach(settings: Settings) -> str:
    if not settings.host_machine:
        return "Check the address, and that the server is running."
    return (
        f"From this container, your machine is {settings.host_machine}. On Linux, a server there "
        "must listen on more than 127.0.0.1."
    )


def _request(provider: Provider, key: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """The path, the query and the headers."""
    match provider:
        case Provider.ANTHROPIC:
            headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
            return "/v1/models", {"limit": "1000"}, headers
        case Provider.GOOGLE:
            return "/v1beta/models", {"pageSize": "1000"}, {"x-goog-api-key": key}
        case Provider.OLLAMA:
            return "/api/tags", {}, {}
        case Provider.OPENAI | Provider.COMPATIBLE:
            return "/models", {}, {"Authorization": f"Bearer {key}"} if key else {}


def _models(settings: Settings) -> Iterator[_Model]:
    server = ModelServer(settings.provider)
    key = server.password(settings)
    path, query, headers = _request(server.provider, key)
    url, deadline = server.address(settings).rstrip("/") + path, time.monotonic() + SECONDS
    proxy = os.environ.get("OPENAI_PROXY") if server.url == "openai_base_url" else None
    for _ in range(MAX_PAGES):
        status, body = _get(url, query, headers, proxy or None, deadline)
        if server.secret and _refuses_key(status, body):
            fault = "refused this key. Check it, and type it again" if key else "asks for a key"
            raise Invalid({"password": f"The server {fault}."})
        if status != 200:
            raise _Unlisted(f"answered with HTTP {status}")
        try:
            page = _Page.model_validate_json(body)
        except ValidationError:
            raise _Unlisted("answered with something else") from None
        yield from page.models or ()
        if not page.onward:
            return
        query |= page.onward


def _refuses_key(status: int, body: bytes) -> bool:
    """Google says so with a 400. A key that only lacks the scope to list may still chat."""
    if status == 400:
        return bool(re.search(rb"api.?key", body, re.IGNORECASE))
    return status == 401 and b"Missing scopes" not in body


def _get(
    url: str, query: dict[str, str], headers: Mapping[str, str], proxy: str | None, deadline: float
) -> tuple[int, bytes]:
    """A redirect is not followed, because it would take the key along."""
    import httpx2

    body, timeout = bytearray(), max(deadline - time.monotonic(), 0.001)
    try:
        with httpx2.stream(
            "GET", url, params=query, headers=headers, proxy=proxy, timeout=timeout
        ) as response:
            for part in response.iter_bytes():
                body += part
                if len(body) > MAX_BYTES:
                    raise _Unlisted("sent too long an answer")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("It trickles.")
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL, UnicodeError):
        raise _Unreached("could not be reached") from None
    except httpx2.HTTPError:
        raise _Unlisted("gave no whole answer") from None
    return response.status_code, bytes(body)
