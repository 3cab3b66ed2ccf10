"""What happens around every call of a model: fallbacks, and the record of what it cost."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelFallbackMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json import parse_json_markdown

from assistant.agents.gate import Middleware, ModelHandler
from assistant.agents.models import Model, attended, history
from assistant.agents.models.failures import Cause, ModelFailed
from assistant.agents.tool_schemas import name_of
from assistant.errors import Unavailable
from assistant.ledger.model_calls import Blame, CallFailed, Ending, ModelCall, Tokens
from assistant.service import Answer
from assistant.service.requests import spending
from assistant.service.requests.progress import Report
from assistant.service.requests.turn import Turn, TurnCancelled, TurnFailed
from assistant.team.tables import DEFAULT

log = logging.getLogger(__name__)

current_report: ContextVar[Report] = ContextVar("report")

_CANCELLED = "had not finished when the request was cancelled"
# Any other cause lies in the call.
_BLAMES = {
    Cause.WRONG_KEY: Blame.SERVER,
    Cause.NO_CREDIT: Blame.SERVER,
    Cause.UNKNOWN_MODEL: Blame.SERVER,
    Cause.WANTS_RESPONSES: Blame.SERVER,
    Cause.RATE_LIMIT: Blame.SERVER,
    Cause.UNREACHABLE: Blame.SERVER,
    Cause.DENIED: Blame.EITHER,  # a firewall in front of the model may object to a text
    Cause.FAILING: Blame.EITHER,
    Cause.BROKE_OFF: Blame.EITHER,
    Cause.TIMEOUT: Blame.EITHER,
}


class Models:
    """The models of the team. Wherever one is named, None names the default."""

    def __init__(self, lineup: Callable[[str], Sequence[BaseChatModel]]) -> None:
        self._lineup = lineup

    def lineup(self, name: str | None) -> Sequence[BaseChatModel]:
        """The model, then its fallbacks. Each keeps to its rate limit, whoever calls it."""
        return self._lineup(name or DEFAULT)

    def named(self, name: str | None) -> BaseChatModel:
        return self.lineup(name)[0]

    def consult(self, turn: Turn, purpose: str, instructions: str, text: str) -> str:
        """One call of the default model outside the graph, at the request's expense."""
        first, *fallbacks = self.lineup(None)
        request = single_request(first, instructions, text)
        response = ModelCalls(purpose, fallbacks).answer(turn, request, invoke)
        return str(response.result[0].text)

    def ask(
        self, model: str, instructions: str, text: str, answer: type[Answer], noun: str
    ) -> Answer:
        """The service's `AskModel`. The answer is asked for as the call of a tool."""
        blames: list[Blame] = []

        def read(response: ModelResponse[Any]) -> Answer:
            reply = response.result[0]
            calls = reply.tool_calls if isinstance(reply, AIMessage) else []
            try:
                # Some servers leave a tool call in the text.
                args = calls[0]["args"] if calls else parse_json_markdown(reply.text)
                return answer.model_validate(args)
            except ValueError:
                message = f"The model gave no {noun}. Check that it can call tools."
                raise ModelFailed(Cause.UNUSABLE, message) from None

        def attempt(request: ModelRequest[Turn]) -> ModelResponse[Any]:
            try:
                read(response := invoke(request))  # with no answer, the next model gets its turn
            except ModelFailed as failure:
                log.warning(f"{model}.model_failed", extra={"cause": failure.cause.what})
                blames.append(_blame(failure))
                raise
            return response

        first, *fallbacks = self.lineup(model)
        request = single_request(first, instructions, text).override(
            tools=[convert_to_openai_tool(answer)], tool_choice="required"
        )
        try:
            return read(with_fallbacks(fallbacks, request, attempt))
        except ModelFailed as failure:
            raise CallFailed(str(failure), Blame.of_all(blames)) from None


class ModelCalls(Middleware):
    """Turns to a model's fallbacks, and records each call."""

    def __init__(
        self, agent: str, fallbacks: Sequence[BaseChatModel], *, aloud: bool = False
    ) -> None:
        self._agent, self._fallbacks = agent, fallbacks
        self._aloud = aloud  # whether the person reads along

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        return self.answer(request.runtime.context, request, handler)

    def answer(
        self, turn: Turn, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        def attempt(sent: ModelRequest[Turn]) -> ModelResponse[Any]:
            name = sent.model.model_name if isinstance(sent.model, Model) else None
            call = ModelCall(self._agent, name, fallback=sent.model is not request.model)
            return self._call(turn, call, sent, handler)

        try:
            return with_fallbacks(self._fallbacks, request, attempt)
        except ModelFailed as failure:
            raise TurnFailed(str(failure)) from failure

    def _call(
        self, turn: Turn, call: ModelCall, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        listener = current_report.get().say if self._aloud else None
        seq, began = spending.begin_call(turn, call), time.monotonic()
        try:
            with attended(listener, lambda: _still_wanted(turn)):
                response = handler(request)
        except TurnCancelled:
            spending.end_call(turn, seq, Ending(time.monotonic() - began, _CANCELLED))
            raise
        except ModelFailed as failure:
            cause = failure.cause.what
            fields = {"request_id": turn.request.id, "model": call.model, "cause": cause}
            log.warning("model.failed", extra=fields)
            tokens = _tokens_spent(request, failure.answer) if failure.answer else Tokens()
            ending = Ending(time.monotonic() - began, cause, (), tokens, _blame(failure))
            spending.end_call(turn, seq, ending)
            raise
        seconds = time.monotonic() - began
        answer = next(each for each in response.result if isinstance(each, AIMessage))
        if call.model:
            tokens = _tokens_spent(request, answer)
        else:  # basic mode gives its calls no ids, and spends nothing
            history.mend(answer)
            tokens = Tokens()
        spending.end_call(turn, seq, Ending(seconds, None, _tools_called(request, answer), tokens))
        turn.note_progress()
        return response


def with_fallbacks(
    fallbacks: Sequence[BaseChatModel], request: ModelRequest[Turn], handler: ModelHandler
) -> ModelResponse[Any]:
    """If all fail, the error says why for each. LangChain's tells only of the last."""
    if not fallbacks:
        return handler(request)
    reasons: list[str] = []

    def attempt(request: ModelRequest[Turn]) -> ModelResponse[Any]:
        try:
            return handler(request)
        except ModelFailed as failure:
            reasons.append(str(failure))
            raise ModelFailed(failure.cause, " ".join(reasons)) from None

    middleware: ModelFallbackMiddleware[Turn, Any]
    middleware = ModelFallbackMiddleware(*fallbacks, fallback_on=(ModelFailed,))
    response = middleware.wrap_model_call(request, attempt)
    return ModelResponse([response]) if isinstance(response, AIMessage) else response


def single_request(model: BaseChatModel, instructions: str, text: str) -> ModelRequest[Turn]:
    return ModelRequest(
        model=model, system_message=SystemMessage(instructions), messages=[HumanMessage(text)]
    )


def invoke(request: ModelRequest[Turn]) -> ModelResponse[Any]:
    """In place of a graph's own handler."""
    model = request.model.bind_tools(request.tools, tool_choice=request.tool_choice)
    return ModelResponse([model.invoke(_messages(request))])


def _blame(failure: ModelFailed) -> Blame:
    return _BLAMES.get(failure.cause, Blame.CALL)


def _still_wanted(turn: Turn) -> None:
    # If the ledger stays out of reach, the turn meets that at its next write.
    with suppress(Unavailable), turn.service.ledger.read() as tx:
        turn.still_running(tx)


def _tokens_spent(request: ModelRequest[Any], answer: AIMessage) -> Tokens:
    usage = answer.usage_metadata
    # Some servers give zeros, or -1, for what they do not count.
    if usage and usage["input_tokens"] > 0 and usage["output_tokens"] >= 0:
        details: dict[str, Any] = dict(usage.get("input_token_details", {}))
        # The name has the service tier in front of it, if there is one.
        cached = sum(count for name, count in details.items() if name.endswith("cache_read"))
        return Tokens(usage["input_tokens"], usage["output_tokens"], cached)
    return Tokens(
        count_tokens_approximately(_messages(request), tools=request.tools),
        count_tokens_approximately([answer]),
        estimated=True,
    )


def _tools_called(request: ModelRequest[Any], answer: AIMessage) -> tuple[str, ...]:
    """A name that the model made up is not kept: it could be any text that the model has read."""
    offered = set(map(name_of, request.tools))
    names = (call["name"] for call in answer.tool_calls)
    return tuple(name if name in offered else "an unknown tool" for name in names)


def _messages(request: ModelRequest[Any]) -> list[AnyMessage]:
    return [*filter(None, [request.system_message]), *request.messages]
