"""Putting the pieces of a stream together into the reply that a plain call would have had."""

from typing import Any, Protocol

Json = dict[str, Any]


class Reply(Protocol):
    text: str

    def error_in(self, piece: Json) -> object: ...

    def add(self, piece: Json) -> None: ...

    def whole(self, *, done: bool) -> Json | None:
        """None if the stream broke off. `done` says that it ended with the closing mark."""


class ChatReply:
    """Of the Chat Completions API."""

    def __init__(self) -> None:
        self.text = ""
        self._calls: list[Json] = []
        self._by_index: dict[int | None, Json] = {}
        self._finish_reason: str | None = None
        self._usage: Json | None = None

    def error_in(self, piece: Json) -> object:
        return piece.get("error")

    def add(self, piece: Json) -> None:
        self._usage = piece.get("usage") or self._usage  # each is the total so far
        for choice in piece.get("choices") or ():
            delta = choice.get("delta") or {}
            self.text += delta.get("content") or ""
            for part in delta.get("tool_calls") or ():
                self._add_to_call(part)
            self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def whole(self, *, done: bool) -> Json | None:
        if not (done or self._finish_reason):
            return None
        message = {"role": "assistant", "content": self.text or None, "tool_calls": self._calls}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return {"choices": [choice], "usage": self._usage}

    def _add_to_call(self, part: Json) -> None:
        index, function = part.get("index"), part.get("function") or {}
        name, call = function.get("name"), self._by_index.get(index)
        # Some servers give every call the same index, or none. Others repeat the name.
        if call is None or (name and _is_another(call, part)):
            call = {"id": part.get("id"), "type": "function"}
            call["function"] = {"name": name, "arguments": ""}
            self._calls.append(call)
            self._by_index[index] = call
        call["function"]["arguments"] += function.get("arguments") or ""


def _is_another(call: Json, part: Json) -> bool:
    before, more = call["function"]["arguments"], part["function"].get("arguments") or ""
    other_id = bool(part.get("id")) and part["id"] != call["id"]
    return other_id or (before.endswith("}") and more.startswith("{"))


class ResponsesReply:
    """Of OpenAI's Responses API, whose last piece holds the whole."""

    def __init__(self) -> None:
        self.text = ""
        self._whole: Json | None = None

    def error_in(self, piece: Json) -> object:
        return piece if piece["type"] == "error" else None

    def add(self, piece: Json) -> None:
        match piece["type"]:
            case "response.output_text.delta":
                self.text += piece["delta"]
            case "response.completed" | "response.incomplete" | "response.failed":
                self._whole = piece["response"]

    def whole(self, *, done: bool) -> Json | None:
        return self._whole
