"""Running agents in a fixed order, with no model to route between them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph

from assistant.agents.answers import Answer, with_outcomes
from assistant.agents.graphs import Graph, TeamChanged
from assistant.service.turn import Turn
from assistant.team import Team

Ask = Callable[[str, str], Answer]


class _State(TypedDict):
    task: str
    results: Annotated[list[str], operator.add]
    last: str


def chain(team: Team, names: Sequence[str], ask: Ask) -> Graph:
    def take(name: str, state: _State) -> dict[str, Any]:
        lead = ["The steps before yours gave these results."] if state["results"] else []
        answer = ask(name, "\n\n".join([state["task"], *lead, *state["results"]]))
        report = answer.report(in_full=team.agents[name].returns == "history")
        return {"results": [with_outcomes(f"From {name}:\n{report}")], "last": answer.text}

    nodes = [(f"{number}-{name}", partial(take, name)) for number, name in enumerate(names, 1)]
    graph = StateGraph(_State, context_schema=Turn).add_sequence(nodes)
    return graph.add_edge(START, nodes[0][0]).compile()


def start(task: str) -> _State:
    return _State(task=task, results=[], last="")


def answer(state: Mapping[str, Any], names: Sequence[str]) -> Answer:
    if len(results := state.get("results", ())) != len(names):
        raise TeamChanged
    return Answer(state["last"], history="\n\n".join(results[:-1]))
