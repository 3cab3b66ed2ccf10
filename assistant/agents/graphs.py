"""What the team's graphs share: reading an agent's run, and noticing that the team has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.graph.state import CompiledStateGraph

from assistant.agents.gate import Middleware, ToolHandler, ToolResult, call_key, current_turn
from assistant.service.requests.turn import Turn, TurnFailed

Graph = CompiledStateGraph[Any, Turn, Any, Any]


class TeamChanged(TurnFailed):
    def __init__(self) -> None:
        super().__init__(
            "The team was changed while this request waited, so the assistant cannot go on with "
            "it. Its actions can still be decided. For the rest, send a new message."
        )


class MissedMember(Middleware):
    """Told only that a member is gone, its caller would not learn what that member had done."""

    def wrap_tool_call(self, request: ToolCallRequest, handler: ToolHandler) -> ToolResult:
        inside = f"{call_key()}|"
        if request.tool is None and any(key.startswith(inside) for key in current_turn().actions()):
            raise TeamChanged
        return handler(request)


@dataclass(frozen=True)
class Step:
    """One reply of the model, and the results of the calls in it."""

    reply: AIMessage
    results: list[ToolMessage]

    def calls(self) -> list[tuple[ToolCall, ToolMessage]]:
        return list(zip(self.reply.tool_calls, self.results, strict=False))


def steps_of(messages: Sequence[BaseMessage]) -> list[Step]:
    """Those since the agent was last spoken to."""
    run = list(takewhile(lambda each: not isinstance(each, HumanMessage), reversed(messages)))
    steps: list[Step] = []
    for message in reversed(run):
        if isinstance(message, AIMessage):
            steps.append(Step(message, []))
        elif isinstance(message, ToolMessage):
            steps[-1].results.append(message)
    return steps


def artifacts(results: Sequence[ToolMessage], key: str) -> list[dict[str, Any]]:
    """What the team's own tools attached to their results. The model never sees or writes it."""
    found = (each.artifact for each in results)
    return [each[key] for each in found if isinstance(each, dict) and key in each]
