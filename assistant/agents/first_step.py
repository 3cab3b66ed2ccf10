"""Making a specialist begin with a tool call. A small model would rather describe the task done."""

from collections.abc import Callable
from typing import Annotated, Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from pydantic import Field

from assistant.agents import facts, prompts
from assistant.agents.gate import Middleware
from assistant.agents.runs import steps_of
from assistant.service.turn import Turn

BEGIN = "Begin with a tool call, and no other text."


@tool(response_format="content_and_artifact")
def decline_task(
    reason: Annotated[str, Field(min_length=1)],
) -> tuple[str, dict[str, Any]]:
    """Give the task back, only if none of your other tools can do it."""
    return "Say so in your answer.", {"declined": {"reason": reason}}


class FirstStep(Middleware):
    """Where the server refuses or ignores the demand for a call, the model is asked once more."""

    def wrap_model_call(
        self,
        request: ModelRequest[Turn],
        handler: Callable[[ModelRequest[Turn]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        if steps_of(request.messages):
            return handler(request)
        request = request.override(tool_choice="required")
        response = handler(request)
        [step] = steps_of(response.result)
        if step.reply.tool_calls:
            return response
        again = [
            AIMessage(step.reply.text),
            HumanMessage(facts.stated([prompts.read("use_a_tool")])),
        ]
        return handler(request.override(messages=[*request.messages, *again]))
