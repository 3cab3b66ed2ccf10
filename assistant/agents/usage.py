"""What an answer of a model cost, and which tools it called."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.messages.utils import count_tokens_approximately

from assistant.agents.tool_schemas import name_of
from assistant.ledger.model_calls import Tokens


def tokens(request: ModelRequest[Any], answer: AIMessage) -> Tokens:
    usage = answer.usage_metadata
    # Some servers give zeros, or -1, for what they do not count.
    if usage and usage["input_tokens"] > 0 and usage["output_tokens"] >= 0:
        details: dict[str, Any] = dict(usage.get("input_token_details", {}))
        # The name has the service tier in front of it, if there is one.
        cached = sum(count for name, count in details.items() if name.endswith("cache_read"))
        return Tokens(usage["input_tokens"], usage["output_tokens"], cached)
    return Tokens(
        count_tokens_approximately(sent(request), tools=request.tools),
        count_tokens_approximately([answer]),
        estimated=True,
    )


def tools(request: ModelRequest[Any], answer: AIMessage) -> tuple[str, ...]:
    """A name that the model made up is not kept: it could be any text that the model has read."""
    offered = set(map(name_of, request.tools))
    names = (call["name"] for call in answer.tool_calls)
    return tuple(name if name in offered else "an unknown tool" for name in names)


def sent(request: ModelRequest[Any]) -> list[AnyMessage]:
    return [*filter(None, [request.system_message]), *request.messages]
