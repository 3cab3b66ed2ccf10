"""One attempt at a call, as a provider's module is given it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage

from assistant.agents.models.quirks import Quirk

Json = dict[str, Any]
Listener = Callable[[str], None]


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

    def untried_quirks(self) -> set[Quirk]:
        """Those that would make this a different call."""
        untried = set(Quirk) - self.quirks
        if not self.forces_tool:
            untried -= {Quirk.NO_TOOL_CHOICE}
        if not self.streams:
            untried -= {Quirk.NO_STREAM, Quirk.NO_STREAM_USAGE}
        if not any(isinstance(each, AIMessage) and each.tool_calls for each in self.messages):
            untried -= {Quirk.NEEDS_SIGNATURE, Quirk.NEEDS_REASONING, Quirk.NO_THOUGHTS}
        return untried


class Client(Protocol):
    """Each provider has a module of its name, whose `connect` gives one."""

    async def answer(self, call: Call) -> AIMessage: ...
