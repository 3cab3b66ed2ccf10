"""Anthropic's Messages API."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_anthropic import ChatAnthropic, convert_to_anthropic_tool
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from assistant.agents.models import reading
from assistant.agents.models.call import Call
from assistant.agents.models.connection import Connection
from assistant.agents.models.wire import Wire

# The API insists on a limit. Thoughts count towards it, and it counts towards the context.
MAX_TOKENS = 16_000


class Api:
    def __init__(self, to: Connection) -> None:
        self._chat = ChatAnthropic(
            model=to.name,
            base_url=to.url,
            api_key=to.secret,
            http_async_client=Wire(to, {"X-Api-Key": to.secret}).client(),
            # The deadline, the retries and the connections are ours.
            timeout=None,
            max_retries=0,
            stream_chunk_timeout=None,
            anthropic_proxy=None,
        )
        possible = (self._chat.profile or {}).get("max_output_tokens", MAX_TOKENS)
        self._chat.max_tokens = min(possible, MAX_TOKENS)

    async def answer(self, call: Call) -> AIMessage:
        options: dict[str, Any] = {"tool_choice": {"type": "any"}} if call.forces_tool else {}
        if call.tools:
            options["tools"] = list(map(convert_to_anthropic_tool, call.tools))
        call = replace(call, messages=_with_cache_markers(call.messages))
        return await reading.answer_of(self._chat, call, **options)


def _with_cache_markers(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Anthropic caches what comes before a marker, so there is one for each span that recurs.

    The tools and the system prompt recur in every thread, the history in the thread's next request,
    and all of the messages in this request's next call. LangChain's middleware has no marker for
    the history, which ends before the person's last message, since that one has the time in it.
    """
    asked = max(
        (at for at, each in enumerate(messages) if isinstance(each, HumanMessage)), default=0
    )
    ends = {asked - 1, len(messages) - 1}
    if isinstance(messages[0], SystemMessage):
        ends.add(0)
    return [_with_cache_marker(each) if at in ends else each for at, each in enumerate(messages)]


def _with_cache_marker(message: BaseMessage) -> BaseMessage:
    if not (isinstance(message.content, str) and message.content.strip()):
        return message
    block = {"type": "text", "text": message.content, "cache_control": {"type": "ephemeral"}}
    return message.model_copy(update={"content": [block]})
