"""The gate between the model and the world.

A gated tool never performs anything. Its call becomes an action in the ledger, the graph
pauses, and once the action has ended the tool reads its outcome. Replaying a graph is
therefore harmless.
"""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    HumanInTheLoopMiddleware,
    InterruptOnConfig,
    ToolCallRequest,
)
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import Command, Interrupt

from assistant.actions.kind import Kind
from assistant.agents import briefing
from assistant.dates import DateError
from assistant.errors import Refusal, Unavailable
from assistant.ledger.records import Action, ActionStatus
from assistant.service.turn import Turn

Middleware = AgentMiddleware[AgentState[Any], Turn, Any]
ToolResult = ToolMessage | Command[Any]


def current_turn() -> Turn:
    return get_runtime(Turn).context


def call_key() -> str:
    """Names the running tool call, the same on every replay. Servers reuse their call ids."""
    return str(get_config()["configurable"]["checkpoint_ns"])


def gated_tool(kind: type[Kind]) -> BaseTool:
    def read_outcome(**_proposed: Any) -> str:
        return briefing.outcome(current_turn(), _current_action())

    schema = kind.model_json_schema()
    description = schema.pop("description")
    return StructuredTool(
        name=kind.tool, description=description, args_schema=schema, func=read_outcome
    )


def gate(kinds: Sequence[type[Kind]]) -> list[Middleware]:
    """The middleware for an agent with these tools, in the order that they must run."""
    pause = InterruptOnConfig(
        allowed_decisions=["approve", "reject", "respond"],
        # The description is all that an interrupt carries for us: it names the action.
        description=lambda tool_call, state, runtime: _current_action().id,
    )
    return [
        Propose({kind.tool for kind in kinds}),
        HumanInTheLoopMiddleware({kind.tool: pause for kind in kinds}, interrupt_mode="per_call"),
    ]


def decisions(turn: Turn, interrupts: Sequence[Interrupt]) -> dict[str, dict[str, str]]:
    """The resume value, by interrupt id, of each interrupt whose action has an outcome."""
    actions = {action.id: action for action in turn.actions().values()}
    return {
        interrupt.id: _decision(turn, action, interrupt.value["name"])
        for interrupt in interrupts
        if (action := actions[interrupt.value["description"]]).reportable
    }


class Propose(Middleware):
    """Records a gated call as an action before the pause. A bad call goes back to the model."""

    def __init__(self, gated: set[str]) -> None:
        self._gated = gated

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        call, turn = request.tool_call, current_turn()
        try:
            # This runs again on every resume, and then finds the call already recorded.
            if call["name"] in self._gated and call_key() not in turn.actions():
                turn.propose(call_key(), call["name"], call["args"])
            return handler(request)
        except Unavailable:
            raise  # the ledger is away, and the turn is taken up again
        except (Refusal, DateError) as error:
            return ToolMessage(
                f"Nothing was done. {error}",
                name=call["name"],
                tool_call_id=call["id"],
                status="error",
            )


def _current_action() -> Action:
    return current_turn().actions()[call_key()]


def _decision(turn: Turn, action: Action, called: str) -> dict[str, str]:
    match action.status:
        case ActionStatus.ANSWERED if called != action.tool:
            return {"type": "respond", "message": briefing.clarification(action)}
        case ActionStatus.ANSWERED:
            return {"type": "respond", "message": action.message or ""}
        case ActionStatus.REJECTED | ActionStatus.WITHDRAWN:
            return {"type": "reject", "message": briefing.outcome(turn, action)}
        case _:
            # An edit resumes as an approval too: the tool reports the edited arguments.
            return {"type": "approve"}
