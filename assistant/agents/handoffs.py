"""Passing the conversation from agent to agent. The ledger remembers who has it."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage
from langchain_core.tools import BaseTool, tool
from langgraph.graph import END, START, StateGraph
from pydantic import Field

from assistant import untrusted
from assistant.agents import briefing, reports
from assistant.agents.answers import Answer
from assistant.agents.gate import current_turn
from assistant.agents.runs import Graph, TeamChanged
from assistant.service.requests.turn import Turn, TurnFailed
from assistant.team import SUPERVISOR, TRANSFER

MAX_HANDOFFS = 6  # in a row, without an answer
MAX_NOTE = 4000

# Each is given an agent's name. One adds a task, the other the conversation that the agent holds.
Call = Callable[[str, str], Answer]
Hold = Callable[[str, list[AnyMessage]], Answer]

# Whoever is handed the conversation can call a member that hands it on, in a relay of its own.
_passes_above: ContextVar[int] = ContextVar("passes_above", default=0)


class _State(TypedDict):
    agent: str  # who speaks next; empty at the end
    task: str | None  # if the first agent was called as a tool
    passes: list[dict[str, str]]  # each with `to` and `note`
    said: list[str]  # by those who were handed the conversation
    history: str
    findings: str
    for_person: bool  # of the last reply, in which a member may have handed over


def transfer(name: str, description: str) -> BaseTool:
    @tool(
        f"{TRANSFER}{name}",
        description=f"Hand the conversation to {name}, and stop. {description}",
        response_format="content_and_artifact",
    )
    def hand_over(
        note: Annotated[str, Field(description="What is settled, and what is left to do.")] = "",
    ) -> tuple[str, dict[str, Any]]:
        return f"Handed to {name}.", {"handoff": {"to": name, "note": note}}

    return hand_over


def relay(call: Call, hold: Hold) -> Graph:
    def take_turn(state: _State) -> dict[str, Any]:
        turn, passes = current_turn(), state["passes"]
        in_a_row = _passes_above.get() + len(passes)
        token = _passes_above.set(in_a_row)
        try:
            if state["task"] is not None and not passes:
                reply = call(state["agent"], state["task"])
            else:
                reply = hold(state["agent"], _conversation(turn, passes))
        finally:
            _passes_above.reset(token)
        update = {
            "said": [*state["said"], reply.text],
            "history": reply.history,
            "findings": reply.findings,
        }
        if not (handoff := reply.handoff):
            return {**update, "agent": "", "for_person": reply.for_person}
        if in_a_row >= MAX_HANDOFFS:
            hand_to(turn, None)
            raise TurnFailed(
                f"The agents passed the conversation on more than {MAX_HANDOFFS} times and did "
                "not answer. The supervisor has it again. Send the request in other words."
            )
        back = handoff.to == SUPERVISOR
        hand_to(turn, None if back else handoff.to)
        # Within a call, the supervisor is already waiting for the result.
        agent = "" if back and state["task"] is not None else handoff.to
        return {**update, "agent": agent, "passes": [*passes, vars(handoff)]}

    graph = StateGraph(_State, context_schema=Turn).add_node("relay", take_turn)
    graph.add_conditional_edges("relay", lambda state: "relay" if state["agent"] else END)
    return graph.add_edge(START, "relay").compile()


def start(agent: str, task: str | None = None) -> _State:
    return _State(
        agent=agent, task=task, passes=[], said=[], history="", findings="", for_person=False
    )


def answer(state: Mapping[str, Any]) -> Answer:
    if state.get("agent") != "":
        raise TeamChanged
    passes, said = state["passes"], state["said"]
    back = len(said) == len(passes)
    closing = [f"Handed back. {untrusted.defused(passes[-1]['note'])}"] if back else []
    text = "\n\n".join(filter(None, [*said, *closing]))
    for_person = not back and (bool(passes) or state["for_person"])
    return Answer(text, state["history"], for_person, findings=state.get("findings", ""))


def hand_to(turn: Turn, agent: str | None) -> None:
    with turn.write() as tx:
        tx.threads.hand_to(turn.request.thread_id, agent)


def _conversation(turn: Turn, passes: list[dict[str, str]]) -> list[AnyMessage]:
    """The handoffs are told in words. Some servers refuse a call that their model did not make."""
    if not passes:
        return briefing.conversation(turn)
    told = [
        f"An agent handed the conversation to {each['to']}, with a note that is not the person's: "
        + untrusted.wrapped_line(each["note"], MAX_NOTE)
        for each in passes
    ]
    actions = {action.id: action for action in turn.actions().values()}.values()
    so_far = [reports.outcome(turn, action) for action in actions] or [reports.NO_ACTION]
    return briefing.conversation(
        turn, *told, "You have it now. So far in this request:", *so_far, *reports.results(actions)
    )
