"""The gate between the model and the world.

A gated tool never performs anything. Its call becomes an action in the ledger, the graph
pauses, and once the action has ended the gate reads its outcome. Replaying a graph is
therefore harmless.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    HumanInTheLoopMiddleware,
    InterruptOnConfig,
    ToolCallRequest,
)
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import Command, Interrupt

from assistant.actions.calls.call import Call, bounded
from assistant.actions.kind import Kind
from assistant.agents import briefing, untrusted
from assistant.dates import DateError
from assistant.errors import Invalid, Refusal, Unavailable
from assistant.ledger.records import Action, ActionStatus
from assistant.service.turn import Turn

Middleware = AgentMiddleware[AgentState[Any], Turn, Any]
ToolResult = ToolMessage | Command[Any]

_REPEATED = (
    "This request made the same call before, and this is that call's outcome. "
    "Making it again changes nothing."
)


def current_turn() -> Turn:
    return get_runtime(Turn).context


def call_key() -> str:
    """Names the running tool call, the same on every replay. Servers reuse their call ids."""
    return str(get_config()["configurable"]["checkpoint_ns"])


def reply_key() -> str:
    """Names the model's reply that made the running call. Calls made together share it."""
    agent, _, _ = call_key().rpartition("|")
    return f"{agent}@{get_config()['metadata']['langgraph_step']}"


def gated_tool(kind: type[Kind]) -> BaseTool:
    """It has no function, so nothing happens if a call ever gets past the gate."""
    schema = kind.model_json_schema()
    description = schema.pop("description")
    return StructuredTool(name=kind.tool, description=description, args_schema=schema)


def decisions(turn: Turn, interrupts: Sequence[Interrupt]) -> dict[str, dict[str, str]]:
    """The resume value, by interrupt id, of each interrupt whose action has an outcome."""
    actions = {action.id: action for action in turn.actions(afresh=True).values()}
    return {
        interrupt.id: _decision(turn, action, interrupt.value["name"])
        for interrupt in interrupts
        if (action := actions[interrupt.value["description"]]).reportable
    }


class Gate(Middleware):
    """Records a gated call as an action, and pauses. A bad call goes back to the model."""

    def __init__(
        self, kind_for: Callable[[Turn, str], type[Kind] | None], private: Collection[str]
    ) -> None:
        self._kind_for = kind_for  # None for a tool that is no kind of action
        self._private = private  # the lookups that read the owner's accounts

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        call, turn = request.tool_call, current_turn()
        # This runs again on every resume. A call that has a row obeys it, whatever the team, the
        # server or the thread's privacy has become since.
        if action := turn.actions().get(call_key()):
            return _pause(turn, request, action)
        try:
            kind = self._kind_for(turn, call["name"])
            if kind is None:
                if call["name"] in self._private:
                    _refuse_unknown_fields(request)
                    turn.make_private()
                return handler(request)
            if issubclass(kind, Call) and not turn.needs_decision(kind):
                result = turn.call_freely(kind, call["args"])
                words = untrusted.marked(bounded(result.text), briefing.RESULT_CHARACTERS)
                lead = "The server reported an error:\n" if result.is_error else ""
                return _answer(call, f"{lead}{words}", failed=result.is_error)
            action = turn.propose(call_key(), kind.tool, call["args"], reply_key=reply_key())
            return _pause(turn, request, action)
        except Unavailable:
            raise  # the ledger is away, and the turn is taken up again
        except (Refusal, DateError) as error:
            return _answer(call, f"Nothing was done. {error}", failed=True)


def _refuse_unknown_fields(request: ToolCallRequest) -> None:
    """LangChain drops them, and the model takes the result for what it has asked."""
    known = request.tool.args if request.tool else {}
    if unknown := [name for name in request.tool_call["args"] if name not in known]:
        raise Invalid({", ".join(unknown): f"There is no such field. Use: {', '.join(known)}."})


def _pause(turn: Turn, request: ToolCallRequest, action: Action) -> ToolResult:
    call = request.tool_call
    # The description is all that an interrupt carries for us: it names the action.
    pause = InterruptOnConfig(
        allowed_decisions=["approve", "reject", "respond"], description=action.id
    )
    # It is made for each call, since a server's tools are not known when the agent is built.
    waiting: Middleware = HumanInTheLoopMiddleware({call["name"]: pause}, interrupt_mode="per_call")
    return waiting.wrap_tool_call(request, lambda _: _answer(call, _report(turn, action.id)))


def _report(turn: Turn, action_id: str) -> str:
    action, *repeats = (each for each in turn.actions().values() if each.id == action_id)
    outcome = briefing.outcome(turn, action)
    return f"{outcome}\n{_REPEATED}" if repeats else outcome


def _answer(call: ToolCall, text: str, *, failed: bool = False) -> ToolMessage:
    status = "error" if failed else "success"
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status=status)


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
