"""Google's Gemini API. LangChain keeps the thought signatures, and stands in for missing ones."""

from typing import Any

from google import genai
from google.genai import types
from langchain_core.messages import AIMessage
from langchain_google_genai import ChatGoogleGenerativeAI

from assistant.agents.models import reading
from assistant.agents.models.call import Call, Json
from assistant.agents.models.connection import Connection
from assistant.agents.models.wire import Wire


class Api:
    def __init__(self, to: Connection) -> None:
        self._chat = ChatGoogleGenerativeAI(
            model=to.name,
            base_url=to.url,
            api_key=to.secret,
            vertexai=False,
            use_interactions_api=False,  # which stores the conversation
            max_retries=1,  # it counts attempts
        )
        # The client of LangChain's making would turn to Vertex AI if the environment said so.
        self._chat.client = genai.Client(
            vertexai=False,
            api_key=to.secret,
            http_options=types.HttpOptions(
                base_url=to.url,
                api_version="v1beta",
                httpx_async_client=Wire(to, {"X-Goog-Api-Key": to.secret}).client(),
            ),
        )

    async def answer(self, call: Call) -> AIMessage:
        options: dict[str, Any] = {"automatic_function_calling": {"disable": True}}
        if call.tools:
            options["tools"] = [types.Tool(function_declarations=list(map(_declared, call.tools)))]
        if call.forces_tool:
            options["tool_config"] = {"function_calling_config": {"mode": "ANY"}}
        return await reading.answer_of(self._chat, call, **options)


def _declared(tool: Json) -> types.FunctionDeclaration:
    """As JSON Schema. LangChain would convert it to Google's own, which cannot say as much."""
    function = tool["function"]
    return types.FunctionDeclaration(
        name=function["name"],
        description=function.get("description"),
        parameters_json_schema=function.get("parameters"),
    )
