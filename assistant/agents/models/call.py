"""One attempt at a call, as a provider's module is given it, and the quirks that shape it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from assistant.agents.models.failures import Cause, Fault

_UNKNOWN_FIELD = r"(extra|unknown|unrecogni[sz]ed) (field|input|param|request)"

Json = dict[str, Any]
Listener = Callable[[str], None]

_COMBINATIONS = ("allOf", "anyOf", "oneOf")


class Quirk(Enum):
    """What some servers refuse or insist on. Nothing but the words of their refusal tells which.

    The first that fits is tried first.
    """

    NO_TOOL_CHOICE = r"tool.?choice|forced? (tool|function)"
    NEEDS_SIGNATURE = r"missing.{0,10}thought.?signature"
    NEEDS_REASONING = (
        r"missing.{0,10}reasoning_content|reasoning_content.{0,40}(missing|passed back)"
    )
    NO_SEALS = r"encrypted content is not supported"
    # A seal may be void after the key or an earlier message has changed.
    NO_THOUGHTS = r"signature|encrypted.content|reasoning|extra_content|thinking.{0,3} block"
    NO_STREAM_USAGE = rf"stream_options|include_usage|{_UNKNOWN_FIELD}"
    NO_STREAM = r"\bstream"

    def is_lasting(self, fault: Fault) -> bool:
        """Refused thoughts concern one conversation, and a failing server may say anything."""
        return self is not Quirk.NO_THOUGHTS and fault.cause is not Cause.FAILING


@dataclass(frozen=True)
class Call:
    messages: Sequence[BaseMessage]
    tools: Sequence[Json]  # as Chat Completions has them
    tool_required: bool
    listener: Listener | None  # is given all of the text so far
    quirks: frozenset[Quirk] = frozenset()

    @property
    def forces_tool(self) -> bool:
        return bool(self.tools) and self.tool_required and Quirk.NO_TOOL_CHOICE not in self.quirks

    @property
    def streams(self) -> bool:
        return Quirk.NO_STREAM not in self.quirks

    def quirk_shown_by(self, fault: Fault) -> Quirk | None:
        """Only one that would make this a different call."""
        # Some servers answer what they do not support with a 404 or a 500.
        if fault.cause not in (Cause.BAD_CALL, Cause.UNKNOWN_MODEL, Cause.FAILING, Cause.DENIED):
            return None
        untried = set(Quirk) - self.quirks
        if not self.forces_tool:
            untried -= {Quirk.NO_TOOL_CHOICE}
        if not self.streams:
            untried -= {Quirk.NO_STREAM, Quirk.NO_STREAM_USAGE}
        if not any(isinstance(each, AIMessage) and each.tool_calls for each in self.messages):
            untried -= {Quirk.NEEDS_SIGNATURE, Quirk.NEEDS_REASONING, Quirk.NO_THOUGHTS}
        fitting = (each for each in Quirk if re.search(each.value, fault.detail, re.IGNORECASE))
        return next((each for each in fitting if each in untried), None)


class Client(Protocol):
    """Each provider has a module of its name, with a class `Api` of this shape."""

    async def answer(self, call: Call) -> AIMessage: ...


def as_offered(tool: Any) -> Json:
    """A tool as every provider's module is given it, which is as Chat Completions has it."""
    function = convert_to_openai_tool(tool)["function"]
    parameters = _plain_object(function.get("parameters", {}))
    return {"type": "function", "function": function | {"parameters": parameters}}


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
