"""What the team's graphs share, and what happens to one that was paused under another team."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langgraph.graph.state import CompiledStateGraph

from assistant.agents.gate import Middleware, ToolResult, call_key, current_turn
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

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        inside = f"{call_key()}|"
        if request.tool is None and any(key.startswith(inside) for key in current_turn().actions()):
            raise TeamChanged
        return handler(request)
