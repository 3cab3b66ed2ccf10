"""Keeping the tool results of one request within the model's context.

LangChain's ClearToolUsesEdit keeps or clears a result whole. Here one result can hold both a long
text and the outcome of an action, and a model that loses an outcome may propose the action again.
"""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately

from assistant.actions.ask_user import AskUser
from assistant.agents import briefing, untrusted
from assistant.agents.gate import Middleware
from assistant.memory import sizes
from assistant.service.turn import Turn

# The rest is for the answer, and for the error of the estimate.
PROMPT_SHARE = 7 / 8
LEFT_OUT = "[The rest is left out, to fit the context.]"

_MARKED = re.compile(f"{untrusted.OPENING}\n.*?\n{untrusted.CLOSING}", re.DOTALL)
_STATUS = f"\n  {briefing.STATUS} "


class Shortening(Middleware):
    """Shortens the oldest results first, and only in what is sent: the checkpoint keeps them."""

    def wrap_model_call(
        self,
        request: ModelRequest[Turn],
        handler: Callable[[ModelRequest[Turn]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        turn = request.runtime.context
        size = count_tokens_approximately([], tools=request.tools)
        size += sizes.tokens(request.system_prompt or "") + sum(map(_size, request.messages))
        excess = size - int(turn.service.context_tokens * PROMPT_SHARE)
        if excess > 0:
            request = request.override(messages=shortened(request.messages, excess))
        return handler(request)


def _size(message: AnyMessage) -> int:
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return sizes.tokens(message.text + json.dumps(calls, ensure_ascii=False))


def shortened(messages: Sequence[AnyMessage], excess: int) -> list[AnyMessage]:
    found: list[AnyMessage] = []
    for message in messages:
        if isinstance(message, ToolMessage) and excess > 0:
            text, pieces, done = message.text, [], 0
            for start, end in _dispensable(message):
                short = _cut(text[start:end], excess)
                excess -= sizes.tokens(text[start:end]) - sizes.tokens(short)
                pieces += [text[done:start], short]
                done = end
            found.append(message.model_copy(update={"content": "".join(pieces) + text[done:]}))
        else:
            found.append(message)
    return found


def _dispensable(message: ToolMessage) -> list[tuple[int, int]]:
    """The spans of a result that tell no outcome and no answer of the person's."""
    text = message.text
    # Others' words may imitate a heading.
    ours = _MARKED.sub(lambda marked: " " * len(marked[0]), text)
    prose = ours.partition(f"\n\n{briefing.OUTCOMES_HEADING}\n")[0]
    if _STATUS not in ours:
        return [] if message.name == AskUser.tool or briefing.ANSWER in ours else [(0, len(prose))]
    # What an action brought back follows its status. What precedes a status is its summary.
    marked = _MARKED.finditer(text, ours.index(_STATUS))
    results = [each.span() for each in marked if not text.startswith(_STATUS, each.end())]
    return results if _STATUS in prose else [(0, len(prose)), *results]


def _cut(text: str, excess: int) -> str:
    ending = f"\n{untrusted.CLOSING}\n{LEFT_OUT}"
    kept = text[: sizes.characters_within(text, sizes.tokens(text) - excess - sizes.tokens(ending))]
    is_open = kept.rfind(untrusted.OPENING) > kept.rfind(untrusted.CLOSING)
    short = kept + ending if is_open else f"{kept}\n{LEFT_OUT}".lstrip()
    return short if excess > 0 and sizes.tokens(short) < sizes.tokens(text) else text
