"""Running a request's graph: starting it, resuming it, or picking it up after a crash."""

from dataclasses import replace
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot

from assistant.agents import briefing, checkpoints, gate, handoffs, recall
from assistant.agents.answers import read_answer
from assistant.agents.checkpoints import Batching
from assistant.agents.crew import Crew
from assistant.agents.model_calls import Models, current_report
from assistant.agents.runs import Graph, TeamChanged
from assistant.errors import SettingsChanged
from assistant.ledger.database import Ledger
from assistant.ledger.leases import Lease
from assistant.service.requests.progress import reporting
from assistant.service.requests.turn import Turn, TurnFailed
from assistant.team import SUPERVISOR, Team
from assistant.team.granting import granted

_NO_AGENT = (
    "The owner's assistant has no agent that can work within your grant, so nothing was done. "
    "Ask the owner."
)


class GraphRunner:
    """A thread's checkpoint holds one request. Earlier ones are retold from the ledger."""

    def __init__(self, ledger: Ledger, team: Team, models: Models) -> None:
        checkpoints.set_up(ledger)
        self._ledger, self._models = ledger, models
        self._crew = cache(lambda feature: Crew(feature.team(team) if feature else team, models))
        self._delegates_crew = cache(
            lambda areas: (cut := granted(team, areas)) and Crew(cut, models)
        )

    def run(self, turn: Turn) -> str | None:
        with reporting(turn) as report:
            token = current_report.set(report)
            # After a crash each checkpoint is saved, to tell progress from a crash loop.
            saver = Batching(self._ledger, turn.lease, at_once=turn.request.starts > 0)
            try:
                turn = replace(recall.fit(turn, self._models), save_state=saver.save_in)
                if (answer := self._run(turn, saver)) is None:
                    saver.save()
                return answer
            except (TurnFailed, SettingsChanged):
                saver.save()  # for a retry, or the new settings, to go on from
                raise
            finally:
                current_report.reset(token)

    def forget(self, thread_id: str, lease: Lease) -> None:
        checkpoints.fenced(self._ledger, lease).delete_thread(thread_id)

    def _run(self, turn: Turn, saver: Batching) -> str | None:
        thread_id = turn.request.thread_id
        config = RunnableConfig(configurable={"thread_id": thread_id})
        if delegate := turn.service.delegate:
            if not (crew := self._delegates_crew(delegate.grant.areas)):
                return _NO_AGENT
        else:
            crew = self._crew(turn.service.feature_behind(turn.origin))
        first = turn.holder if turn.holder and crew.team.can_hold(turn.holder) else SUPERVISOR

        def graph(*, relayed: bool) -> Graph:
            # With the supervisor alone, a relay would only add checkpoints.
            shared = crew.relay if relayed else crew.graph(SUPERVISOR, True)
            return shared.copy({"checkpointer": saver})

        given: Any
        if saved := _own_checkpoint(graph(relayed=False), config, turn):
            if relayed := bool((saved.metadata or {}).get("relay_of")):
                saved = graph(relayed=True).get_state(config)
            decisions = gate.decisions(turn, saved.interrupts)
            # With None, it goes on from wherever a crash or a failure stopped it.
            given = Command(resume=decisions) if decisions else None
        else:
            saver.delete_thread(thread_id)
            relayed = first != SUPERVISOR or bool(crew.team.agents[first].handoffs)
            given = handoffs.start(first) if relayed else {"messages": briefing.conversation(turn)}

        if relayed:
            config["metadata"] = {"relay_of": turn.request.id}
        state = _drive(graph(relayed=relayed), given, config, turn)
        if state is None:
            return None
        answer = handoffs.answer(state) if relayed else read_answer(state["messages"])
        if answer.handoff:
            raise TeamChanged
        return answer.text


def _drive(graph: Graph, given: Any, config: RunnableConfig, turn: Turn) -> dict[str, Any] | None:
    """The final state, or None once all that is left waits for the person."""
    while True:
        state: dict[str, Any] = graph.invoke(given, config, context=turn, durability="sync")
        if not (interrupts := state.get("__interrupt__")):
            return state
        if not (decisions := gate.decisions(turn, interrupts)):
            return None
        given = Command(resume=decisions)


def _own_checkpoint(graph: Graph, config: RunnableConfig, turn: Turn) -> StateSnapshot | None:
    """The saved state, if it is this request's."""
    try:
        saved = graph.get_state(config)
    except checkpoints.UNREADABLE as error:
        if not turn.actions():
            return None  # starting again can repeat nothing
        raise TurnFailed(
            "The saved state of this request cannot be read, so the assistant cannot go on with "
            "it. Its actions can still be decided. For the rest, send a new message."
        ) from error
    # The person's message carries the request's id. A relay keeps no messages of its own.
    owners = [message.id for message in saved.values.get("messages", ())]
    return saved if turn.request.id in (*owners, (saved.metadata or {}).get("relay_of")) else None
