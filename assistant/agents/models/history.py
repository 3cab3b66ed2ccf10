"""Making an answer fit for the graph, and a history fit for the model that reads it next."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.messages.content import InvalidToolCall
from langchain_core.messages.tool import ToolCallChunk

from assistant.ledger.records import new_id

_AUTHOR = "written_by"


def mend(answer: AIMessage, author: str | None = None) -> AIMessage:
    """Small model servers cut corners that would otherwise end a turn without a word."""
    # With a reused id, the message would replace the earlier one in the graph's state.
    # LangChain takes an id that begins with "msg" for one of OpenAI's, in a format of the past.
    answer.id = new_id("answer")
    answer.tool_calls += map(as_written, answer.invalid_tool_calls)
    answer.invalid_tool_calls = []
    answer.content, answer.tool_calls, answer.additional_kwargs = encodable(
        [answer.content, answer.tool_calls, answer.additional_kwargs]
    )
    ids = distinct_ids(call["id"] for call in answer.tool_calls)
    for call, call_id in zip(answer.tool_calls, ids, strict=True):
        call["id"] = call_id
    # Beside these names there may be objects of a provider's own, which a checkpoint cannot hold.
    names = {name: each for name, each in answer.response_metadata.items() if type(each) is str}
    answer.response_metadata = names | {_AUTHOR: author}
    return answer


def encodable(value: Any) -> Any:
    """Half a surrogate pair can be neither stored nor sent. Two halves are joined."""
    if isinstance(value, dict):
        return {encodable(name): encodable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(encodable, value))
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def as_written(call: ToolCallChunk | InvalidToolCall) -> ToolCall:
    """LangChain would complete half-written arguments by guessing."""
    written, args = call["args"] or "{}", None
    with suppress(ValueError):
        args = json.loads(written)
    if not isinstance(args, dict):  # with no arguments at all, a search would match everything
        args = {"arguments_that_are_not_valid_json": written[:200]}
    return ToolCall(name=call["name"] or "unnamed", args=args, id=call["id"], type="tool_call")


def distinct_ids(given: Iterable[str | None]) -> list[str]:
    ids: list[str] = []
    for each in given:
        ids.append(each if each and each not in ids else _call_id(new_id("call")))
    return ids


def readable_by(author: str | None, messages: Iterable[BaseMessage]) -> Iterator[BaseMessage]:
    """Thoughts and signatures go only to their author. Any other gets the words and the calls."""
    renamed: dict[str | None, deque[str]] = defaultdict(deque)
    for place, message in enumerate(messages):
        if isinstance(message, AIMessage):
            renamed.clear()
            if author is None or message.response_metadata.get(_AUTHOR) != author:
                calls = [call.copy() for call in message.tool_calls]
                for number, call in enumerate(calls):
                    renamed[call["id"]].append(call_id := _call_id(f"{place} {number}"))
                    call["id"] = call_id
                if not (calls or message.text.strip()):
                    continue
                message = AIMessage(str(message.text), tool_calls=calls)
        elif isinstance(message, ToolMessage) and (ids := renamed[message.tool_call_id]):
            message = message.model_copy(update={"tool_call_id": ids.popleft()})
        yield message


def _call_id(seed: str) -> str:
    """Nine letters and digits suit every server, and Mistral takes nothing else."""
    return hashlib.sha256(seed.encode()).hexdigest()[:9]
