"""Web search through SearXNG or Tavily, whose answers have the same shape."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from assistant.accounts.connecting import AccountError, Declined, Start
from assistant.accounts.tools import CutOff, Endpoint, ToolAnswer

MAX_RESULTS = 8
MAX_FIELD = 700
MAX_BYTES = 5_000_000

_KEY = "Check the key that api_key_env names."
_ADVICE = {
    ("searxng", 403): "Add json to search.formats in its settings.yml.",
    ("searxng", 401): _KEY,
    ("searxng", 429): "Wait, or let Countersign past its limiter.",
    ("tavily", 401): _KEY,
    ("tavily", 403): _KEY,
    ("tavily", 429): "Wait, or raise the key's limit.",
}


class _Hit(BaseModel):
    title: str | None = None
    url: str | None = None
    content: str | None = None


class _Hits(BaseModel):
    results: list[_Hit]


@dataclass
class WebSearchEngine:
    endpoint: Endpoint
    provider: Literal["searxng", "tavily"]
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)

    def search(self, query: str, start: Start) -> ToolAnswer:
        self.endpoint.require_secrets()
        start()
        try:
            hits = _Hits.model_validate_json(self._fetch(query)).results
        except ValidationError:
            raise self._fault("did not answer with search results. Check its url.") from None
        listed = [
            "\n".join(
                " ".join(self.endpoint.without_secrets(part).split())[:MAX_FIELD]
                for part in (hit.title, hit.url, hit.content)
                if part
            )
            for hit in hits[:MAX_RESULTS]
        ]
        return ToolAnswer("\n\n".join(listed) or "Nothing was found.")

    def _fetch(self, query: str) -> bytes:
        import httpx2

        url, timeout = httpx2.URL(self.url), self.endpoint.timeout
        url = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/search')}/search")
        method, payload = "POST", dict[str, Any](query=query, max_results=MAX_RESULTS)
        if self.provider == "searxng":
            method, url = "GET", url.copy_merge_params({"q": query, "format": "json"})
        body, deadline = bytearray(), time.monotonic() + timeout
        try:
            with httpx2.stream(
                method,
                url,
                json=payload if method == "POST" else None,
                headers=self.headers,
                timeout=timeout,
            ) as response:
                if (status := response.status_code) != 200:
                    advice = _ADVICE.get((self.provider, status), "Check its url and its log.")
                    raise self._fault(f"answered with HTTP {status}. {advice}")
                for part in response.iter_bytes():
                    body += part
                    if len(body) > MAX_BYTES:
                        raise self._fault("sent too long an answer. Check its url.")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("It trickles.")
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise self._fault("cannot be reached. Check its url, and that it runs.") from None
        except httpx2.HTTPError:
            raise CutOff(f"{self.endpoint.label} gave no whole answer in {timeout:g} s.") from None
        return bytes(body)

    def _fault(self, what: str) -> AccountError:
        return Declined(f"{self.endpoint.label} {what}")
