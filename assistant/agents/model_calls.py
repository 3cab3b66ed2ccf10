"""What happens around every call of the model."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolCall

from assistant.agents import briefing, models, streaming
from assistant.agents.gate import Middleware
from assistant.ledger.records import new_id
from assistant.service import spending
from assistant.service.progress import Report
from assistant.service.turn import Turn, TurnFailed

current_report: ContextVar[Report] = ContextVar("report")


class Models:
    """The models of the team."""

    def __init__(self, default: BaseChatModel) -> None:
        self._default = default

    def named(self, name: str | None) -> BaseChatModel:
        """None names the default."""
        return self._default

    def middleware(self, agent: str, model: str | None, *, aloud: bool) -> list[Middleware]:
        return [ModelCalls(aloud=aloud)]

    def consult(self, turn: Turn, purpose: str, instructions: str, text: str) -> str:
        """One call of the default model outside the graph, at the request's expense."""
        spending.count_model_call(turn)
        return str(self._default.invoke([("system", instructions), ("user", text)]).text)


class ModelCalls(Middleware):
    """Counts the call, tells the model the time, and mends or explains what comes back."""

    def __init__(self, *, aloud: bool = False) -> None:
        self._aloud = aloud  # whether the person reads along

    def wrap_model_call(
        self,
        request: ModelRequest[Turn],
        handler: Callable[[ModelRequest[Turn]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        turn = request.runtime.context
        spending.count_model_call(turn)
        prompt = SystemMessage(f"{request.system_prompt}\n{briefing.situation(turn)}")
        try:
            with streaming.heard_by(current_report.get().say if self._aloud else None):
                response = handler(request.override(system_message=prompt))
        except Exception as error:
            raise TurnFailed(models.explain(error, request.model)) from error
        turn.note_progress()
        for message in response.result:
            if isinstance(message, AIMessage):
                _mend(message)
        return response


def _mend(message: AIMessage) -> None:
    """Small model servers cut corners that would otherwise end a turn without a word."""
    # With a reused id, the message would replace the earlier one in the graph's state.
    message.id = new_id("msg")
    # A call whose arguments are not JSON goes on without any, and is sent back as a bad call.
    message.tool_calls += [
        ToolCall(name=call["name"] or "unnamed", args={}, id=call["id"], type="tool_call")
        for call in message.invalid_tool_calls
    ]
    message.invalid_tool_calls = []
    for call in message.tool_calls:
        call["id"] = call["id"] or new_id("call")
