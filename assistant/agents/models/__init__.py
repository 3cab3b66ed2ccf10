"""Calling a model, whoever provides it.

`Model` is what the agents call. It has the deadline, the retries and the checks, and leaves the
protocol to one module for each provider. All of those send through `Wire`.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import replace
from functools import cache, partial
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

from assistant.agents.models import failures, history, reading, wire
from assistant.agents.models.call import Call, Client, Json, Listener, Quirk, as_offered
from assistant.agents.models.connection import Connection
from assistant.agents.models.failures import Cause, Fault
from assistant.team.providers import Provider

Check = Callable[[], None]

CHECK_EVERY_SECONDS = 0.5

# These send thoughts separately, so a <think> tag in their text is only a quotation.
_THINK_APART = (Provider.ANTHROPIC, Provider.OPENAI)

_attendance: ContextVar[tuple[Listener | None, Check]] = ContextVar(
    "attendance", default=(None, lambda: None)
)
_growing_wait = tenacity.wait_exponential_jitter(initial=0.5, max=8, jitter=0.25)
_starting = threading.Lock()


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
        self._client = import_module(f"{__package__}.{self.to.provider}").Api(self.to)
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
            answer = _result_of(self._answer(call), check)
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
                if not (quirk := call.quirk_shown_by(fault)):
                    raise
                call = replace(call, quirks=call.quirks | {quirk})
                if quirk.is_lasting(fault):
                    learnt.add(quirk)
            else:
                self._quirks |= learnt  # only now, since the answer shows that it was the cause
                return answer

    async def _attempt(self, call: Call) -> AIMessage:
        self.to.check()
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


def _result_of(work: Coroutine[Any, Any, AIMessage], check: Check) -> AIMessage:
    """If `check` raises, the work is cancelled, and that closes its connection.

    A thread that reads from a silent server cannot be interrupted, but a task can. So all calls of
    a process run on one event loop, and the agents' threads wait for them.
    """
    with _starting:
        loop = _loop(os.getpid())
    # In the caller's context, LangChain would take the work for a step of the caller's graph.
    future = Context().run(asyncio.run_coroutine_threadsafe, work, loop)
    try:
        while not wait([future], CHECK_EVERY_SECONDS).done:
            check()
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork has none of its parent's threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
