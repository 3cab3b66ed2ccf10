"""What happens around every call of a model."""

import logging
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelFallbackMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.errors import GraphBubbleUp

from assistant.agents import briefing, mending, models, streaming, usage
from assistant.agents.gate import Middleware
from assistant.errors import Unavailable
from assistant.ledger.leases import LeaseLost
from assistant.ledger.model_calls import Ending, ModelCall, Tokens
from assistant.service import spending
from assistant.service.progress import Report
from assistant.service.turn import Turn, TurnCancelled, TurnFailed
from assistant.team.models import DEFAULT

log = logging.getLogger(__name__)

current_report: ContextVar[Report] = ContextVar("report")

Handler = Callable[[ModelRequest[Turn]], ModelResponse[Any]]


class Models:
    """The models of the team. Wherever one is named, None names the default."""

    def __init__(self, lineup: Callable[[str], Sequence[BaseChatModel]]) -> None:
        self._lineup = lineup

    def lineup(self, name: str | None) -> Sequence[BaseChatModel]:
        """The model, then its fallbacks. Each keeps to its rate limit, whoever calls it."""
        return self._lineup(name or DEFAULT)

    def named(self, name: str | None) -> BaseChatModel:
        return self.lineup(name)[0]

    def middleware(self, agent: str, model: str | None, *, aloud: bool) -> list[Middleware]:
        return [ModelCalls(agent, self.lineup(model)[1:], aloud=aloud)]

    def consult(self, turn: Turn, purpose: str, instructions: str, text: str) -> str:
        """One call of the default model outside the graph, at the request's expense."""
        first, *fallbacks = self.lineup(None)
        request: ModelRequest[Turn] = ModelRequest(
            model=first, system_message=SystemMessage(instructions), messages=[HumanMessage(text)]
        )
        response = ModelCalls(purpose, fallbacks).answer(turn, request, _invoke)
        return str(response.result[0].text)


class _ModelFailed(Exception):
    """The only error that leads to a fallback."""


class ModelCalls(Middleware):
    """Tells the model the time, turns to its fallbacks, and records each call."""

    def __init__(
        self, agent: str, fallbacks: Sequence[BaseChatModel], *, aloud: bool = False
    ) -> None:
        self._agent = agent
        self._aloud = aloud  # whether the person reads along
        self._fallback: ModelFallbackMiddleware[Turn, Any] | None = None
        if fallbacks:
            self._fallback = ModelFallbackMiddleware(*fallbacks, fallback_on=(_ModelFailed,))

    def wrap_model_call(self, request: ModelRequest[Turn], handler: Handler) -> ModelResponse[Any]:
        turn = request.runtime.context
        prompt = SystemMessage(f"{request.system_prompt}\n{briefing.situation(turn)}")
        return self.answer(turn, request.override(system_message=prompt), handler)

    def answer(
        self, turn: Turn, request: ModelRequest[Turn], handler: Handler
    ) -> ModelResponse[Any]:
        # LangChain's middleware runs inside this one, since it tells only of the last failure.
        failures: list[str] = []

        def attempt(request: ModelRequest[Turn]) -> ModelResponse[Any]:
            call = ModelCall(self._agent, models.name_of(request.model), fallback=bool(failures))
            try:
                return self._call(turn, call, request, handler)
            except _ModelFailed as failure:
                failures.append(str(failure))
                raise

        try:
            if self._fallback is None:
                return attempt(request)
            response = self._fallback.wrap_model_call(request, attempt)
        except _ModelFailed as last:
            raise TurnFailed(" ".join(failures)) from last.__cause__
        return ModelResponse([response]) if isinstance(response, AIMessage) else response

    def _call(
        self, turn: Turn, call: ModelCall, request: ModelRequest[Turn], handler: Handler
    ) -> ModelResponse[Any]:
        messages = [mending.readable_by(call.model, each) for each in request.messages]
        listener = current_report.get().say if self._aloud else None
        seq, began = spending.begin_call(turn, call), time.monotonic()
        try:
            with streaming.heard_by(listener):
                response = handler(request.override(messages=messages))
        except (GraphBubbleUp, LeaseLost, TurnCancelled, TurnFailed, Unavailable):
            raise  # from middleware further in, and no fault of the model's
        except Exception as error:
            if listener:
                listener("")
            cause = models.cause(error)
            fields = {"request_id": turn.request.id, "model": call.model, "cause": cause}
            log.warning("model.failed", extra=fields)
            spending.end_call(turn, seq, Ending(time.monotonic() - began, cause))
            raise _ModelFailed(models.explain(error, request.model)) from error
        seconds = time.monotonic() - began
        answer = next(each for each in response.result if isinstance(each, AIMessage))
        mending.mend(answer, call.model)
        tokens = usage.tokens(request, answer) if call.model else Tokens()
        spending.end_call(turn, seq, Ending(seconds, None, usage.tools(request, answer), tokens))
        turn.note_progress()
        return response


def _invoke(request: ModelRequest[Turn]) -> ModelResponse[Any]:
    return ModelResponse([request.model.invoke(usage.sent(request))])
