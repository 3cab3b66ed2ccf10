"""The gate between the model and the world.

A gated tool never performs anything. Its call becomes an action in the ledger, the graph
pauses, and once the action has ended the gate reads its outcome. Replaying a graph is
therefore harmless.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    HumanInTheLoopMiddleware,
    InterruptOnConfig,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import Command, Interrupt

from assistant import untrusted
from assistant.actions.forms import SEND_AT
from assistant.actions.kind import Kind
from assistant.actions.tools.call import bounded
from assistant.agents import reports, tool_schemas
from assistant.agents.tool_schemas import FINAL
from assistant.dates import DateError
from assistant.errors import Invalid, Refusal, Unavailable
from assistant.ledger.records import Action, ActionStatus, Role
from assistant.service.delegates import retelling
from assistant.service.requests.turn import Turn, TurnFailed

Middleware = AgentMiddleware[AgentState[Any], Turn, Any]
ToolResult = ToolMessage | Command[Any]
ModelHandler = Callable[[ModelRequest[Turn]], ModelResponse[Any]]
ToolHandler = Callable[[ToolCallRequest], ToolResult]

MAX_REPEATS = 2  # of one call, after the first time

_IN_PUBLIC = "written_in_public"  # in the metadata of a reply
_REPEATED = "This request made the same call before. Making it again changes nothing."


class Repeating(TurnFailed):
    def __init__(self) -> None:
        super().__init__(
            "The model kept making the same call, so it was stopped. Nothing was done twice. "
            "If something is left to do, retry or ask for it in other words."
        )


@dataclass(frozen=True)
class Gated:
    """What a gated tool's name stands for."""

    kind: type[Kind]
    own_final: bool = False  # a server's tool can have an argument of that name

    def arguments(self, call: ToolCall) -> dict[str, Any]:
        return {name: it for name, it in call["args"].items() if name != FINAL or self.own_final}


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
    if kind.can_be_set_for_later:
        schema["properties"][SEND_AT] = {"type": "string", "description": "Only to send it later."}
    if kind.role is not Role.QUESTION:
        schema = tool_schemas.with_final(schema)
    return StructuredTool(name=kind.tool, description=description, args_schema=schema)


def decisions(turn: Turn, interrupts: Sequence[Interrupt]) -> dict[str, dict[str, str]]:
    """The resume value, by interrupt id, of each interrupt whose action has an outcome."""
    actions = {action.id: action for action in turn.actions(afresh=True).values()}
    return {
        interrupt.id: _decision(action)
        for interrupt in interrupts
        if (action := actions[interrupt.value["description"]]).reportable
    }


class Gate(Middleware):
    """Records a gated call as an action, and pauses. A bad call goes back to the model."""

    def __init__(
        self, gated: Callable[[Turn, str], Gated | None], private: Collection[str]
    ) -> None:
        self._gated = gated  # None for a tool that is no kind of action
        self._private = private  # the lookups that read the owner's accounts

    def wrap_tool_call(self, request: ToolCallRequest, handler: ToolHandler) -> ToolResult:
        call, turn = request.tool_call, current_turn()
        # This runs again on every resume. A call that has a row obeys it, whatever the team, the
        # server or the thread's privacy has become since.
        if action := turn.actions().get(call_key()):
            return _pause(turn, request, action)
        turn.service.check_settings()  # they may have changed while the model wrote the call
        try:
            if (gated := self._gated(turn, call["name"])) is None:
                if call["name"] in self._private:
                    _refuse_unknown_fields(request)
                    turn.make_private()
                return handler(request)
            kind, args = gated.kind, gated.arguments(call)
            if not turn.needs_decision(kind, written_in_public=_written_in_public(request)):
                result = turn.call_freely(kind, args)
                words = untrusted.wrapped(bounded(result.text), reports.RESULT_CHARACTERS)
                lead = "The server reported an error:\n" if result.is_error else ""
                return _answer(call, f"{lead}{words}", failed=result.is_error)
            action = turn.propose(call_key(), kind.tool, args, reply_key=reply_key())
            # This also ends a lead that gives the same task again and again, in new words.
            if action.reportable and _repeats(turn, action) > MAX_REPEATS:
                raise Repeating
            return _pause(turn, request, action)
        except Unavailable:
            raise  # the ledger is away, and the turn is taken up again
        except (Refusal, DateError) as error:
            return _answer(call, f"Nothing was done. {untrusted.defused(str(error))}", failed=True)


class NotingPrivacy(Middleware):
    """Notes on a reply whether the thread was private when the model wrote it.

    The calls of one reply run side by side. Without this, whether one of them needs a decision
    would depend on how soon another makes the thread private.
    """

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        response = handler(request)
        for reply in response.result:
            reply.response_metadata[_IN_PUBLIC] = not request.runtime.context.is_private()
        return response


def _written_in_public(request: ToolCallRequest) -> bool:
    replies = (each for each in reversed(request.state["messages"]) if isinstance(each, AIMessage))
    return next(replies).response_metadata.get(_IN_PUBLIC) is True


def _refuse_unknown_fields(request: ToolCallRequest) -> None:
    """LangChain drops them, and the model takes the result for what it has asked."""
    known = request.tool.args if request.tool else {}
    if not current_turn().service.accounts.several:
        known = {name: it for name, it in known.items() if name != tool_schemas.ACCOUNT}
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
    # It returns once the action can be reported. What it would say itself is not used: whatever
    # the decision was, the model is told what the ledger says.
    waiting.wrap_tool_call(request, lambda _: _answer(call, ""))
    return _result(turn, call, turn.actions()[call_key()])


def _result(turn: Turn, call: ToolCall, action: Action) -> ToolMessage:
    if action.status is not ActionStatus.ANSWERED:
        text = reports.report(turn, [action], *[_REPEATED] * bool(_repeats(turn, action)))
    elif call["name"] == action.tool:
        text = untrusted.defused(action.message or "")
    else:
        text = reports.clarification(action)
    about = {
        "id": action.id,
        "as_proposed": action.status is ActionStatus.DONE and not retelling.was_changed(action),
        "final": tool_schemas.says_final(call["args"]) and FINAL not in action.proposed_args,
    }
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], artifact={"action": about})


def _repeats(turn: Turn, action: Action) -> int:
    return sum(each.id == action.id for each in turn.actions().values()) - 1


def _answer(call: ToolCall, text: str, *, failed: bool = False) -> ToolMessage:
    status = "error" if failed else "success"
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status=status)


def _decision(action: Action) -> dict[str, str]:
    match action.status:
        case ActionStatus.ANSWERED:
            return {"type": "respond", "message": action.message or ""}
        case ActionStatus.REJECTED | ActionStatus.WITHDRAWN:
            return {"type": "reject"}
        case _:
            # An edit resumes as an approval too: the result tells what was changed.
            return {"type": "approve"}
