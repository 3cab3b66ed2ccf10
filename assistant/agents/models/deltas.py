"""Putting a stream of Chat Completions together, with every field that the server sent."""

import asyncio
import json
from contextlib import suppress
from typing import Any

import httpx2

from assistant.agents.models.call import Json, Listener
from assistant.agents.models.failures import Cause, Fault
from assistant.agents.models.reading import characters_in, check_size

END_SECONDS = 0.1

# A server may repeat these with every piece. Any other text comes in parts.
_LABELS = ("role", "type", "id", "name", "format", "channel")


async def gather(stream: httpx2.Response, listener: Listener | None) -> Json:
    """The reply that a plain call would have had."""
    whole: Json = {}
    message: Json = {}
    calls, ending, size = _Calls(), None, 0
    events = aiter(httpx2.EventSource(stream))
    async for event in events:
        if event.data.startswith("[DONE]"):
            ending = ending or "stop"
            # Only a connection that was read to its end can be used for the next call.
            with suppress(StopAsyncIteration, TimeoutError, Fault):
                await asyncio.wait_for(anext(events), END_SECONDS)
            break
        piece = json.loads(event.data or "{}")
        whole |= {name: value for name, value in piece.items() if value}  # usage is a total so far
        for choice in piece.get("choices") or ():
            delta = choice.get("delta") or {}
            check_size(size := size + characters_in(delta))
            for part in delta.pop("tool_calls", None) or ():
                calls.add(part)
            _extend(message, delta)
            ending = choice.get("finish_reason") or ending
        if listener:
            listener(text_of(message.get("content") or ""))
    if not ending:
        raise Fault(Cause.BROKE_OFF)
    message["tool_calls"] = calls.all
    return whole | {"choices": [{"index": 0, "message": message, "finish_reason": ending}]}


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content if block.get("type") == "text")


class _Calls:
    def __init__(self) -> None:
        self.all: list[Json] = []
        self._by_index: dict[int | None, Json] = {}

    def add(self, part: Json) -> None:
        index = part.pop("index", None)
        call = self._by_index.get(index)
        if call is None or _is_another(call, part):
            call = self._by_index[index] = {"type": "function", "function": {"arguments": ""}}
            self.all.append(call)
        _extend(call, part)


def _is_another(call: Json, part: Json) -> bool:
    """Some servers give every call the same index, or none. Others repeat the name."""
    function = part.get("function") or {}
    before, more = call["function"]["arguments"], function.get("arguments") or ""
    other_id = bool(part.get("id")) and part["id"] != call.get("id")
    begins_anew = str(before).endswith("}") and str(more).startswith("{")
    return bool(function.get("name")) and (other_id or begins_anew)


def _extend(whole: Json, part: Json) -> None:
    for name, more in part.items():
        before = whole.get(name)
        if not before:
            whole[name] = before if more is None else more
        elif more and name not in _LABELS:
            whole[name] = _joined(before, more)


def _joined(before: Any, more: Any) -> Any:
    match before, more:
        case str(), str():
            return before + more
        case dict(), dict():
            _extend(before, more)
            return before
        case ((str() | list()), (str() | list())):
            blocks = _blocks(before)
            for block in _blocks(more):
                if blocks and _continues(blocks[-1], block):
                    _extend(blocks[-1], block)
                else:
                    blocks.append(block)
            return blocks
    return more


def _blocks(content: str | list[Any]) -> list[Any]:
    """Mistral sends its thoughts as blocks, and then the answer as plain text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _continues(block: object, more: object) -> bool:
    """Text comes in pieces, but anything sealed comes whole."""
    return (
        isinstance(block, dict)
        and isinstance(more, dict)
        and all(block.get(name) == more.get(name) for name in ("type", "index"))
        and not block.get("signature")
        and any(name in block for name in ("text", "summary", "thinking"))
    )
