"""Reading an agent's messages as the steps of its present run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage


@dataclass(frozen=True)
class Step:
    """One reply of the model, and the results of the calls in it."""

    reply: AIMessage
    results: list[ToolMessage]

    def calls(self) -> list[tuple[ToolCall, ToolMessage]]:
        return list(zip(self.reply.tool_calls, self.results, strict=False))


def steps_of(messages: Sequence[BaseMessage]) -> list[Step]:
    """Those since the agent was last spoken to."""
    run = list(takewhile(lambda each: not isinstance(each, HumanMessage), reversed(messages)))
    steps: list[Step] = []
    for message in reversed(run):
        if isinstance(message, AIMessage):
            steps.append(Step(message, []))
        elif isinstance(message, ToolMessage):
            steps[-1].results.append(message)
    return steps


def artifacts(results: Sequence[ToolMessage], key: str) -> list[dict[str, Any]]:
    """What the team's own tools attached to their results. The model never sees or writes it."""
    found = (each.artifact for each in results)
    return [each[key] for each in found if isinstance(each, dict) and key in each]
