"""LangChain's OpenAI model, without the work that it would repeat on every call."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_openai import ChatOpenAI
from pydantic import PrivateAttr


class Chat(ChatOpenAI):
    # By the tool's identity. The tool is kept too, so that no other can get that identity.
    _schemas: dict[int, tuple[BaseTool, dict[str, Any]]] = PrivateAttr(default_factory=dict)

    def bind_tools(
        self, tools: Sequence[Any], **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return super().bind_tools([self._schema(tool) for tool in tools], **options)

    def _schema(self, tool: Any) -> Any:
        if not isinstance(tool, BaseTool):
            return tool
        if id(tool) not in self._schemas:
            self._schemas[id(tool)] = tool, convert_to_openai_tool(tool)
        return self._schemas[id(tool)][1]

    def _get_request_payload(self, *args: Any, **options: Any) -> dict[str, Any]:
        """The client walks its typed arguments value by value, but sends `extra_body` as it is."""
        payload: dict[str, Any] = super()._get_request_payload(*args, **options)
        if "messages" not in payload:  # for the Responses API
            return payload
        bulky = {name: payload[name] for name in ("messages", "tools") if payload.get(name)}
        return payload | {name: [] for name in bulky} | {"extra_body": bulky}
