"""Getting a model to call its tools. A small one would rather describe a call, or the task done."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import Field

from assistant.agents import tool_schemas
from assistant.agents.gate import Middleware, ModelHandler, ToolHandler, ToolResult
from assistant.agents.runs import Round, artifacts, rounds_of
from assistant.service.requests.turn import Turn

M = TypeVar("M", bound=BaseMessage)

# A small model heeds what it has read last, so these end a message and not the system prompt.
MAY_CALL = "First call the function that fits, if one does. Do not describe the call."
MUST_CALL = "First call the function that fits. Do not describe the call. Never guess an id."
_NO_CALL = "You called no function, so nothing happened. Call it now. Do not describe the call."
_CORRECT = (
    "Repeat the call without whatever the person did not say, or first call the function that "
    "finds what is missing. Do not describe the call."
)
_GO_ON = "If this shows what was missing, call the function that does the task now."


@tool(response_format="content_and_artifact")
def decline_task(reason: Annotated[str, Field(min_length=1)]) -> tuple[str, dict[str, Any]]:
    """Give the task back, only if none of your other tools can do it."""
    return "Say so in your answer.", {"declined": {"reason": reason}}


class ToolUse(Middleware):
    """A model is asked once more if it owed a call, or wrote one out as text."""

    def __init__(self, *, starts_with_tool: bool) -> None:
        self._starts_with_tool = starts_with_tool

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        rounds = rounds_of(request.messages)
        if owed := self._starts_with_tool and not rounds:
            request = request.override(tool_choice="required")  # a server may refuse or ignore it
        elif self._starts_with_tool and _is_recovering(rounds):
            request = _ending_with(request, _GO_ON)
        response = handler(request)
        [latest] = rounds_of(response.result)
        if latest.reply.tool_calls or not (owed or _spells_out_a_call(latest.reply, request)):
            return response
        return handler(_ending_with(request, _NO_CALL))

    def wrap_tool_call(self, request: ToolCallRequest, handler: ToolHandler) -> ToolResult:
        result = handler(request)
        if self._starts_with_tool and isinstance(result, ToolMessage) and result.status == "error":
            return _with_hint(result, _CORRECT)
        return result


def without_hint(result: str) -> str:
    return result.removesuffix(hint(_CORRECT))


def hint(words: str) -> str:
    """Our own words, to end a message with."""
    return f"\n\n[{words}]"


def _with_hint(message: M, words: str) -> M:
    return message.model_copy(update={"content": f"{message.text}{hint(words)}"})


def _ending_with(request: ModelRequest[Turn], words: str) -> ModelRequest[Turn]:
    *earlier, last = request.messages
    return request.override(messages=[*earlier, _with_hint(last, words)])


def _is_recovering(rounds: Sequence[Round]) -> bool:
    """Whether a call was refused, and the model has only looked things up since."""
    results = [each for round_ in rounds for each in round_.results]
    refused = [each.status == "error" for each in results]
    return any(refused) and not refused[-1] and not artifacts(results, "action")


def _spells_out_a_call(reply: AIMessage, request: ModelRequest[Turn]) -> bool:
    """Whether it has a tool's name in quotes or with underscores, and something like arguments."""
    text, names = reply.text.replace("'", '"'), map(tool_schemas.name_of, request.tools)
    return "{" in text and any((name if "_" in name else f'"{name}"') in text for name in names)
