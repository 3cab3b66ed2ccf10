"""Running agents in a fixed order, with no model to route between them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph

from assistant.agents.answers import Answer, with_outcomes
from assistant.agents.graphs import Graph, TeamChanged
from assistant.service.requests.turn import Turn
from assistant.team import Team

Ask = Callable[[str, str], Answer]


class _State(TypedDict):
    task: str
    results: Annotated[list[str], operator.add]
    said: Annotated[list[str], operator.add]  # the parts of the answer
    for_person: Annotated[bool, operator.or_]


def chain(team: Team, names: Sequence[str], ask: Ask) -> Graph:
    def take(name: str, is_last: bool, state: _State) -> dict[str, Any]:
        lead = ["The steps before yours gave these results."] if state["results"] else []
        answer = ask(name, "\n\n".join([state["task"], *lead, *state["results"]]))
        report = answer.told(team.agents[name].returns)
        passed_on = is_last or team.agents[name].forward or answer.for_person
        return {
            "results": [f"From {name}:\n{with_outcomes(report)}"],
            "said": [answer.text] if passed_on else [],
            "for_person": answer.for_person,
        }

    nodes = [
        (f"{number}-{name}", partial(take, name, number == len(names)))
        for number, name in enumerate(names, 1)
    ]
    graph = StateGraph(_State, context_schema=Turn).add_sequence(nodes)
    return graph.add_edge(START, nodes[0][0]).compile()


def start(task: str) -> _State:
    return _State(task=task, results=[], said=[], for_person=False)


def answer(state: Mapping[str, Any], names: Sequence[str]) -> Answer:
    if len(results := state.get("results", ())) != len(names) or not state["said"]:
        raise TeamChanged
    text = "\n\n".join(filter(None, state["said"]))
    return Answer(text, "\n\n".join(results[:-1]), state["for_person"])
