"""The tools as every provider's module is given them, which is as Chat Completions has them."""

from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from assistant.agents.models.call import Json

_COMBINATIONS = ("allOf", "anyOf", "oneOf")


class Schemas:
    def __init__(self) -> None:
        # By the tool's identity. The tool is kept too, so that no other can get that identity.
        self._made: dict[int, tuple[BaseTool, Json]] = {}

    def of(self, tool: Any) -> Json:
        if not isinstance(tool, BaseTool):
            function = convert_to_openai_tool(tool)["function"]
            parameters = _plain_object(function.get("parameters", {}))
            return {"type": "function", "function": function | {"parameters": parameters}}
        if id(tool) not in self._made:
            self._made[id(tool)] = tool, convert_to_openai_tool(tool)
        return self._made[id(tool)][1]


def _plain_object(schema: Json) -> Json:
    """OpenAI and Anthropic refuse a whole call if one tool of an MCP server has these at the top.

    The model is offered the fields of every branch. Its call is checked against the real schema.
    """
    branches = [each for name in _COMBINATIONS for each in schema.get(name, ())]
    properties: Json = {}
    for each in (*branches, schema):
        properties |= each.get("properties", {}) if isinstance(each, dict) else {}
    kept = {name: each for name, each in schema.items() if name not in (*_COMBINATIONS, "not")}
    return kept | {"properties": properties}
