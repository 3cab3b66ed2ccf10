"""OpenAI's Responses API."""

from typing import Any

from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from assistant.agents.models import reading
from assistant.agents.models.call import Call, Quirk
from assistant.agents.models.connection import Connection
from assistant.agents.models.wire import Wire


class Api:
    def __init__(self, to: Connection) -> None:
        self._chat = chat_through(
            Wire(to),
            to,
            use_responses_api=True,
            store=False,  # or OpenAI keeps the owner's mail
        )

    async def answer(self, call: Call) -> AIMessage:
        options: dict[str, Any] = {"tool_choice": "required"} if call.forces_tool else {}
        if Quirk.NO_SEALS not in call.quirks:
            # With nothing stored, the reasoning has to travel with the conversation, sealed.
            options["include"] = ["reasoning.encrypted_content"]
        if call.tools:
            # A strict schema, which is the default here, has no optional fields.
            options["tools"] = [
                {"type": "function", **tool["function"], "strict": False} for tool in call.tools
            ]
        return await reading.answer_of(self._chat, call, **options)


def chat_through(wire: Wire, to: Connection, **options: Any) -> ChatOpenAI:
    return ChatOpenAI(
        model=to.name,
        base_url=to.url,
        api_key=to.secret,
        http_async_client=wire.client(),
        # The deadline, the retries and the connections are ours.
        max_retries=0,
        stream_chunk_timeout=None,
        openai_proxy=None,
        http_socket_options=(),
        **options,
    )
