"""Measuring texts in tokens, and keeping a request's tool results within the model's context.

LangChain's ClearToolUsesEdit keeps or clears a result whole. Here one result can hold both a long
text and the outcome of an action, and a model that loses an outcome may propose the action again.
"""

import json
from bisect import bisect_right
from collections.abc import Sequence
from math import ceil
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately

from assistant import untrusted
from assistant.actions.ask_user import AskUser
from assistant.agents import facts
from assistant.agents.gate import Middleware, ModelHandler
from assistant.service.requests.turn import Turn

# The rest is for the answer, and for the error of the estimate.
PROMPT_SHARE = 7 / 8
LEFT_OUT = "[The rest is left out, to fit the context.]"


def tokens(text: str) -> int:
    """An estimate, since a tokeniser would have to be downloaded.

    Four ASCII characters make a token, and any other character makes one, as in Chinese.
    """
    plain = len(text.encode("ascii", "ignore"))
    return ceil(plain / 4) + len(text) - plain


def characters_within(text: str, limit: int) -> int:
    """The length of the longest beginning that takes at most `limit` tokens."""
    return bisect_right(range(1, len(text) + 1), limit, key=lambda end: tokens(text[:end]))


class Shortening(Middleware):
    """Shortens the oldest results first, and only in what is sent: the checkpoint keeps them."""

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        turn = request.runtime.context
        size = count_tokens_approximately([], tools=request.tools)
        size += tokens(request.system_prompt or "") + sum(map(_size, request.messages))
        excess = size - int(turn.service.context_tokens * PROMPT_SHARE)
        if excess > 0:
            request = request.override(messages=shortened(request.messages, excess))
        return handler(request)


def _size(message: AnyMessage) -> int:
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return tokens(message.text + json.dumps(calls, ensure_ascii=False))


def shortened(messages: Sequence[AnyMessage], excess: int) -> list[AnyMessage]:
    """The facts that a result begins with stay whole, and so do the person's answers."""
    found: list[AnyMessage] = []
    for message in messages:
        if isinstance(message, ToolMessage) and message.name != AskUser.tool and excess > 0:
            stated, rest = facts.split(message.text)
            short = _cut(rest, excess)
            excess -= tokens(rest) - tokens(short)
            found.append(message.model_copy(update={"content": stated + short}))
        else:
            found.append(message)
    return found


def _cut(text: str, excess: int) -> str:
    ending = f"\n{untrusted.CLOSING}\n{LEFT_OUT}"
    kept = text[: characters_within(text, tokens(text) - excess - tokens(ending))]
    is_open = kept.rfind(untrusted.OPENING) > kept.rfind(untrusted.CLOSING)
    short = kept + ending if is_open else f"{kept}\n{LEFT_OUT}".lstrip()
    return short if excess > 0 and tokens(short) < tokens(text) else text
