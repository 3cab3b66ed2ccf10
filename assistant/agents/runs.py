"""An agent's run: its rounds, and what ends it early.

It ends when its last round has said it all, when it repeats itself, or when the team has changed.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.graph.state import CompiledStateGraph

from assistant.agents import facts, gate
from assistant.agents.gate import Middleware, ModelHandler, ToolHandler, ToolResult
from assistant.service.requests.turn import Turn, TurnFailed

Graph = CompiledStateGraph[Any, Turn, Any, Any]
STOPPED = "I kept repeating one call and was stopped. Do not give me this task again."


class TeamChanged(TurnFailed):
    def __init__(self) -> None:
        super().__init__(
            "The team was changed while this request waited, so the assistant cannot go on with "
            "it. Its actions can still be decided. For the rest, send a new message."
        )


class MissedMember(Middleware):
    """Told only that a member is gone, its caller would not learn what that member had done."""

    def wrap_tool_call(self, request: ToolCallRequest, handler: ToolHandler) -> ToolResult:
        turn, inside = gate.current_turn(), f"{gate.call_key()}|"
        if request.tool is None and any(key.startswith(inside) for key in turn.actions()):
            raise TeamChanged
        return handler(request)


@dataclass(frozen=True)
class Round:
    """One reply of the model, and the results of the calls in it."""

    reply: AIMessage
    results: list[ToolMessage]

    def calls(self) -> list[tuple[ToolCall, ToolMessage]]:
        return list(zip(self.reply.tool_calls, self.results, strict=False))


def rounds_of(messages: Sequence[BaseMessage]) -> list[Round]:
    """Those since the agent was last spoken to."""
    run = list(takewhile(lambda each: not isinstance(each, HumanMessage), reversed(messages)))
    rounds: list[Round] = []
    for message in reversed(run):
        if isinstance(message, AIMessage):
            rounds.append(Round(message, []))
        elif isinstance(message, ToolMessage):
            rounds[-1].results.append(message)
    return rounds


def artifacts(results: Sequence[ToolMessage], key: str) -> list[dict[str, Any]]:
    """What the team's own tools attached to their results. The model never sees or writes it."""
    found = (each.artifact for each in results)
    return [each[key] for each in found if isinstance(each, dict) and key in each]


class Endings(Middleware):
    """Spares the model's closing call, where the results of the last round say it all."""

    def __init__(self, *, has_lead: bool) -> None:
        self._has_lead = has_lead  # otherwise the person waits for this agent's own answer

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any] | AIMessage:
        rounds = rounds_of(request.messages)
        results = rounds[-1].results if rounds else []
        if artifacts(results, "handoff"):
            return AIMessage("")
        if results and len(declined := artifacts(results, "declined")) == len(results):
            return AIMessage(" ".join(each["reason"] for each in declined))
        actions = artifacts(results, "action")
        went_well = sum(each["as_proposed"] for each in actions) == len(results)
        if self._has_lead and went_well and any(each["final"] for each in actions):
            return AIMessage(rounds[-1].reply.text)  # whatever it said beside its calls
        return handler(request)


class Repeats(Middleware):
    """The reply that goes too far is dropped, so that a retry asks the model afresh."""

    def __init__(self, *, has_lead: bool) -> None:
        self._has_lead = has_lead  # a lead can still do the rest, and answer the person

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any] | AIMessage:
        response = handler(request)
        [latest] = rounds_of(response.result)
        if not _is_repeating(rounds_of(request.messages), latest.reply):
            return response
        if self._has_lead:
            return AIMessage(STOPPED)
        raise gate.Repeating


def _is_repeating(rounds: Sequence[Round], reply: AIMessage) -> bool:
    """Whether the latest rounds have brought nothing new, and the reply tries nothing new.

    To look again after an action, or to watch a server while its answers change, is no repeat.
    """
    seen: set[tuple[str, str]] = set()
    repeats = 0
    for round_ in rounds:
        got = {(_written(call), _gist(result)) for call, result in round_.calls()}
        repeats = repeats + 1 if got <= seen else 0
        seen |= got
    calls = set(map(_written, reply.tool_calls))
    return repeats >= gate.MAX_REPEATS and bool(calls) and calls <= {call for call, _ in seen}


def _written(call: ToolCall) -> str:
    return json.dumps([call["name"], call["args"]], sort_keys=True)


def _gist(result: ToolMessage) -> str:
    """A member may word its answer anew each time, though the facts stay the same."""
    if actions := artifacts([result], "action"):
        return str(actions[0]["id"])
    return facts.split(result.text)[0] or result.text
