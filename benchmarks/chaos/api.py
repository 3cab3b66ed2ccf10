"""The HTTP API, for a caller who repeats a call until it is answered."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from benchmarks.chaos.evidence import Json

PATIENCE_SECONDS = 150

_AWAY = (httpx.codes.SERVICE_UNAVAILABLE, httpx.codes.BAD_GATEWAY)  # the database; an account


@dataclass(frozen=True)
class Answer:
    body: Json | None  # None for a conflict
    repeated: bool  # an earlier try went unanswered, and may have worked


class Api:
    def __init__(self, client: httpx.Client, before_post: Callable[[], object]) -> None:
        self._client, self._before_post = client, before_post

    def get(self, path: str, **query: Any) -> Json:
        body: Json = self._call("GET", path, params=query)[0].raise_for_status().json()
        return body

    def post(self, path: str, body: Json, **headers: str) -> Answer:
        self._before_post()
        response, repeated = self._call("POST", path, json=body, headers=headers)
        conflict = response.status_code == httpx.codes.CONFLICT
        return Answer(None if conflict else response.raise_for_status().json(), repeated)

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        page = self.get(path, **query)
        yield from page["items"]
        while page["next"]:
            page = self.get(path, cursor=page["next"], **query)
            yield from page["items"]

    def history(self) -> list[Json]:
        response = self._call("GET", "/history")[0].raise_for_status()
        return [json.loads(line) for line in response.text.splitlines()]

    def _call(self, method: str, path: str, **options: Any) -> tuple[httpx.Response, bool]:
        deadline, repeated = time.monotonic() + PATIENCE_SECONDS, False
        while time.monotonic() < deadline:
            try:
                response = self._client.request(method, path, **options)
                if response.status_code not in _AWAY:
                    return response, repeated
                repeated |= response.status_code == httpx.codes.SERVICE_UNAVAILABLE
            except httpx.TransportError as error:
                repeated |= not isinstance(error, httpx.ConnectError)
            time.sleep(0.25)
        raise TimeoutError(f"{method} {path} got no answer in {PATIENCE_SECONDS} s.")
