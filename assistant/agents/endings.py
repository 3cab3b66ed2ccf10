"""Ending an agent's run early: when its last step has said it all, or when it repeats itself."""

import json
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from assistant.agents import facts
from assistant.agents.gate import MAX_REPEATS, Middleware, ModelHandler, Repeating
from assistant.agents.graphs import Step, artifacts, steps_of
from assistant.service.requests.turn import Turn

STOPPED = "I kept repeating one call and was stopped. Do not give me this task again."


class Endings(Middleware):
    """Saves the closing call. It looks only once all calls of the step have their results."""

    def __init__(self, *, has_lead: bool) -> None:
        self._has_lead = has_lead  # otherwise the person waits for this agent's own answer

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any] | AIMessage:
        steps = steps_of(request.messages)
        results = steps[-1].results if steps else []
        if artifacts(results, "handoff"):
            return AIMessage("")
        if results and len(declined := artifacts(results, "declined")) == len(results):
            return AIMessage(" ".join(each["reason"] for each in declined))
        actions = artifacts(results, "action")
        went_well = sum(each["as_proposed"] for each in actions) == len(results)
        if self._has_lead and went_well and any(each["final"] for each in actions):
            return AIMessage(steps[-1].reply.text)  # whatever it said beside its calls
        return handler(request)


class Repeats(Middleware):
    """The reply that goes too far is dropped, so that a retry asks the model afresh."""

    def __init__(self, *, has_lead: bool) -> None:
        self._has_lead = has_lead  # who can still do the rest, and answer

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any] | AIMessage:
        response = handler(request)
        [step] = steps_of(response.result)
        if not _goes_round(steps_of(request.messages), step.reply):
            return response
        if self._has_lead:
            return AIMessage(STOPPED)
        raise Repeating


def _goes_round(steps: Sequence[Step], reply: AIMessage) -> bool:
    """Whether the latest steps have brought nothing new, and the reply tries nothing new.

    To look again after an action, or to watch a server while its answers change, is no repeat.
    """
    seen: set[tuple[str, str]] = set()
    repeats = 0
    for step in steps:
        got = {(_written(call), _gist(result)) for call, result in step.calls()}
        repeats = repeats + 1 if got <= seen else 0
        seen |= got
    calls = set(map(_written, reply.tool_calls))
    return repeats >= MAX_REPEATS and bool(calls) and calls <= {call for call, _ in seen}


def _written(call: ToolCall) -> str:
    return json.dumps([call["name"], call["args"]], sort_keys=True)


def _gist(result: ToolMessage) -> str:
    """A member may word its answer anew each time, though the facts stay the same."""
    if actions := artifacts([result], "action"):
        return str(actions[0]["id"])
    return facts.split(result.text)[0] or result.text
