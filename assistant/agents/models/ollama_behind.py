"""Calling Ollama on its own API, although it was set up as a compatible server.

Its Chat Completions endpoint takes no size for the context, and drops what does not fit.
"""

from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from langchain_core.messages import AIMessage

from assistant.agents.models.call import Call, Client
from assistant.agents.models.connection import Connection
from assistant.agents.models.failures import Cause, fault_behind

USUAL_PORT = 11434

_NO_SUCH_API = (Cause.UNKNOWN_MODEL, Cause.DENIED, Cause.WRONG_KEY, Cause.BAD_CALL, Cause.UNUSABLE)


class OllamaBehind:
    def __init__(self, to: Connection, compatible: Client) -> None:
        self._to = replace(to, url=to.url.rstrip("/").removesuffix("/v1"))
        self._compatible = compatible
        self._suspected = urlsplit(to.url).port == USUAL_PORT
        self._found: bool | None = None

    async def answer(self, call: Call) -> AIMessage:
        answer = None
        if not self._suspected:
            answer = await self._compatible.answer(call)
            if answer.response_metadata.get("system_fingerprint") != "fp_ollama":
                return answer
            self._suspected = True  # and that answer may be to a shortened prompt
        if self._found is not False and (own := await self._from_own_api(call)):
            self._found = True
            return own
        answer = answer or await self._compatible.answer(call)
        self._found = False
        return answer

    async def _from_own_api(self, call: Call) -> AIMessage | None:
        """None if this is no Ollama, or if a proxy in front of it passes on only `/v1`."""
        try:
            return await self._ollama.answer(call)
        except Exception as error:
            if self._found or fault_behind(error).cause not in _NO_SUCH_API:
                raise
            return None

    @cached_property
    def _ollama(self) -> Client:
        from assistant.agents.models import ollama

        return ollama.connect(self._to)
