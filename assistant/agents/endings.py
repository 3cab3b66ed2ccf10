"""Ending an agent's run with no closing call of its model, when its last step has said it all."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage

from assistant.agents.gate import Middleware
from assistant.agents.runs import artifacts, steps_of
from assistant.service.requests.turn import Turn


class Endings(Middleware):
    """It looks only once all calls of the step have their results, so that none is dropped."""

    def __init__(self, *, has_lead: bool) -> None:
        self._has_lead = has_lead  # otherwise the person waits for this agent's own answer

    def wrap_model_call(
        self,
        request: ModelRequest[Turn],
        handler: Callable[[ModelRequest[Turn]], ModelResponse[Any]],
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
