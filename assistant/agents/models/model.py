"""A model as the agents call it: one deadline, the retries, and an answer that can be used."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import langsmith
import tenacity
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.runnables import Runnable
from pydantic import Field, InstanceOf, PrivateAttr

from assistant.agents.models import failures, history, reading, waiting, wire
from assistant.agents.models.call import (
    Call,
    Client,
    Json,
    Listener,
    Quirk,
    as_offered,
    is_lasting,
    quirk_shown_by,
)
from assistant.agents.models.connection import Connection
from assistant.agents.models.failures import Cause, Fault
from assistant.team.providers import Provider

Check = Callable[[], None]

# Their thoughts come apart from the text, so a tag in it is only quoted.
_THINK_APART = (Provider.ANTHROPIC, Provider.OPENAI)

_attendance: ContextVar[tuple[Listener | None, Check]] = ContextVar(
    "attendance", default=(None, lambda: None)
)
_growing_wait = tenacity.wait_exponential_jitter(initial=0.5, max=8, jitter=0.25)


@contextmanager
def attended(listener: Listener | None, check: Check = lambda: None) -> Iterator[None]:
    """While a model writes, the listener gets its text so far, and `check` may raise to stop it."""
    token = _attendance.set((listener, check))
    try:
        yield
    finally:
        _attendance.reset(token)


class Model(BaseChatModel):
    """It raises `ModelFailed`, and nothing else of its own."""

    to: InstanceOf[Connection] = Field(exclude=True, repr=False)

    _client: Client = PrivateAttr()
    _limiter: InMemoryRateLimiter | None = PrivateAttr(default=None)
    _quirks: frozenset[Quirk] = PrivateAttr(default=frozenset())

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        # Each provider's packages take a second or so to import.
        self._client = import_module(f"{__package__}.{self.to.provider}").connect(self.to)
        if self.to.calls_per_minute:
            # Calls are evenly spaced. With a burst, one minute could see more than the limit.
            self._limiter = InMemoryRateLimiter(requests_per_second=self.to.calls_per_minute / 60)
            self._limiter.available_tokens = 1  # empty, it would hold up the very first call

    @property
    def model_name(self) -> str:
        return self.to.name

    @property
    def _llm_type(self) -> str:
        return f"countersign-{self.to.provider}"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: str | None = None, **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        required = tool_choice in ("required", "any")
        return self.bind(tools=list(map(as_offered, tools)), tool_required=required)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        tools: Sequence[Json] = (),
        tool_required: bool = False,
        **options: Any,
    ) -> ChatResult:
        listener, check = _attendance.get()
        call = Call(messages, tools, tool_required, partial(_show, listener) if listener else None)
        try:
            answer = waiting.result_of(self._answer(call), check)
        except Fault as fault:
            raise failures.explained(fault, self.to) from None
        return ChatResult(generations=[ChatGeneration(message=answer)])

    async def _answer(self, call: Call) -> AIMessage:
        if self._limiter:
            await self._limiter.aacquire()
        # LangChain's retry middleware knows nothing of Retry-After, or of a deadline.
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_may_pass),
            wait=_wait,
            stop=tenacity.stop_after_attempt(1 + self.to.retries)
            | tenacity.stop_before_delay(self.to.timeout),
            reraise=True,
        )
        try:
            async with asyncio.timeout(self.to.timeout):
                # A trace has this call already, and would count its tokens twice.
                with langsmith.tracing_context(enabled=False):
                    return await retrying(self._adapting, call)
        except TimeoutError:
            raise Fault(Cause.TIMEOUT, f"The limit is {self.to.timeout:g} seconds.") from None

    async def _adapting(self, call: Call) -> AIMessage:
        """A call that is refused for a quirk of the server is made again in the way it wants."""
        call, learnt = replace(call, quirks=self._quirks), set()
        while True:
            try:
                answer = await self._attempt(call)
            except Fault as fault:
                if not (quirk := quirk_shown_by(fault, call.untried_quirks())):
                    raise
                call = replace(call, quirks=call.quirks | {quirk})
                if is_lasting(quirk, fault):
                    learnt.add(quirk)
            else:
                self._quirks |= learnt  # only now, since the answer shows that it was the cause
                return answer

    async def _attempt(self, call: Call) -> AIMessage:
        reader = None if Quirk.NO_THOUGHTS in call.quirks else self.to.author
        call = replace(call, messages=list(history.readable_by(reader, call.messages)))
        try:
            async with wire.closing_replies():
                answer = await self._client.answer(call)
                in_text = self.to.provider not in _THINK_APART
                answer = reading.checked(answer, thinks_in_text=in_text)
        except Exception as error:
            if call.listener:
                call.listener("")
            raise failures.fault_behind(error) from None
        return history.mend(answer, self.to.author)


def _show(listener: Listener, so_far: str) -> None:
    listener(history.encodable(reading.fit_to_show(so_far)))


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.cause.may_pass


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome and state.outcome.exception()
    asked = fault.retry_after if isinstance(fault, Fault) else None
    return _growing_wait(state) if asked is None else asked
