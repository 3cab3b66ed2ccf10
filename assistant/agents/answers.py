"""What an agent's run comes to, and what its caller is told of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from assistant.agents import briefing
from assistant.agents.gate import call_key, current_turn
from assistant.agents.graphs import TeamChanged
from assistant.team.agents import TRANSFER

FORWARDED = "The person is shown this reply word for word. Do not repeat it."


@dataclass(frozen=True)
class Handoff:
    to: str
    note: str


@dataclass(frozen=True)
class Answer:
    text: str
    history: str = ""  # what led up to the text
    for_person: bool = False  # it is from an agent that was handed the conversation
    handoff: Handoff | None = None

    def report(self, *, in_full: bool) -> str:
        return "\n".join(filter(None, [self.history if in_full else "", self.text]))


@dataclass(frozen=True)
class Forward:
    text: str
    for_person: bool


def with_outcomes(prose: str) -> str:
    """Followed by what the ledger says of all that was proposed within the running task."""
    turn, inside = current_turn(), f"{call_key()}|"
    actions = [action for key, action in turn.actions().items() if key.startswith(inside)]
    return briefing.with_outcomes(turn, prose, actions)


def read_answer(messages: Sequence[AnyMessage]) -> Answer:
    run = list(takewhile(lambda each: not isinstance(each, HumanMessage), messages[::-1]))[::-1]
    if not run or not isinstance(run[-1], AIMessage) or run[-1].tool_calls:
        raise TeamChanged
    results = [each for each in run if isinstance(each, ToolMessage)]
    forwards = [Forward(**it) for it in artifacts(results, "forward")]
    # The caller's closing call is always made, since it may have a further step in mind. Its
    # words are left out only when it has nothing to tell but what is forwarded.
    others = [each for each in results if not str(each.name).startswith(TRANSFER)]
    closing = "" if forwards and len(forwards) == len(others) else run[-1].text
    handoffs = [Handoff(**it) for it in artifacts(results, "handoff")]
    return Answer(
        text="\n\n".join(filter(None, [*(each.text for each in forwards), closing])),
        history="\n".join(_told(run[:-1])),
        for_person=any(each.for_person for each in forwards),
        handoff=handoffs[0] if handoffs else None,
    )


def artifacts(messages: Sequence[AnyMessage], key: str) -> list[dict[str, Any]]:
    """What the team's own tools attached to their results. The model never sees or writes it."""
    found = (each.artifact for each in messages if isinstance(each, ToolMessage))
    return [each[key] for each in found if isinstance(each, dict) and key in each]


def _told(run: Sequence[AnyMessage]) -> Iterator[str]:
    for message in run:
        if isinstance(message, ToolMessage):
            yield f"{message.name} answered: {message.text}"
        elif message.text:
            yield message.text
        for call in getattr(message, "tool_calls", ()):
            yield f"Called {call['name']} with {json.dumps(call['args'], ensure_ascii=False)}"
