"""Running the supervisor's graph: starting it, resuming it, or picking it up after a crash."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot

from assistant.agents import briefing, checkpoints, gate, recall
from assistant.agents.model_calls import Models, current_report
from assistant.agents.team import Graph, build_supervisor
from assistant.ledger.database import Ledger
from assistant.ledger.leases import Lease
from assistant.service.progress import reporting
from assistant.service.turn import Turn, TurnFailed
from assistant.team import Team


class GraphRunner:
    """A thread's checkpoint holds one request. Earlier ones are retold from the ledger."""

    def __init__(self, ledger: Ledger, team: Team, models: Models) -> None:
        checkpoints.set_up(ledger)
        self._ledger = ledger
        self._supervisor = build_supervisor(models.named(None))
        self._models = models

    def run(self, turn: Turn) -> str | None:
        with reporting(turn) as report:
            token = current_report.set(report)
            try:
                return self._run(recall.fit(turn, self._models))
            finally:
                current_report.reset(token)

    def forget(self, thread_id: str, lease: Lease) -> None:
        checkpoints.fenced(self._ledger, lease).delete_thread(thread_id)

    def _run(self, turn: Turn) -> str | None:
        thread_id = turn.request.thread_id
        saver = checkpoints.fenced(self._ledger, turn.lease)
        graph = self._supervisor.copy({"checkpointer": saver})
        config = RunnableConfig(configurable={"thread_id": thread_id})

        saved = _own_checkpoint(graph, config, turn)
        step: dict[str, Any] | Command[Any] | None
        if saved is None:
            saver.delete_thread(thread_id)
            step = {"messages": briefing.conversation(turn)}
        elif decisions := gate.decisions(turn, saved.interrupts):
            step = Command(resume=decisions)
        else:
            step = None  # go on from wherever a crash or a failure stopped it

        while True:
            state = graph.invoke(step, config, context=turn, durability="sync")
            if not (interrupts := state.get("__interrupt__")):
                return str(state["messages"][-1].text)
            if not (decisions := gate.decisions(turn, interrupts)):
                return None
            step = Command(resume=decisions)


def _own_checkpoint(graph: Graph, config: RunnableConfig, turn: Turn) -> StateSnapshot | None:
    """The saved state, if it is this request's. The person's message carries the request's id."""
    try:
        saved = graph.get_state(config)
    except checkpoints.UNREADABLE as error:
        if not turn.actions():
            return None  # starting again can repeat nothing
        raise TurnFailed(
            "The saved state of this request cannot be read, so the assistant cannot go on with "
            "it. Its actions can still be decided. For the rest, send a new message."
        ) from error
    messages = saved.values.get("messages", ())
    return saved if any(message.id == turn.request.id for message in messages) else None
