"""Running the supervisor's graph: starting it, resuming it, or picking it up after a crash."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from assistant.agents import briefing, checkpoints, gate
from assistant.agents.team import build_supervisor
from assistant.ledger.database import Ledger
from assistant.ledger.leases import Lease
from assistant.service.turn import Turn


class GraphRunner:
    """A thread's checkpoint holds one request. Earlier ones are retold from the ledger."""

    def __init__(self, ledger: Ledger, model: BaseChatModel) -> None:
        checkpoints.set_up(ledger)
        self._ledger = ledger
        self._supervisor = build_supervisor(model)

    def run(self, turn: Turn) -> str | None:
        thread_id = turn.request.thread_id
        saver = checkpoints.FencedSaver(self._ledger, turn.lease)
        graph = self._supervisor.copy({"checkpointer": saver})
        config = RunnableConfig(configurable={"thread_id": thread_id})

        saved = graph.get_state(config)
        step: dict[str, Any] | Command[Any] | None
        if not any(message.id == turn.request.id for message in saved.values.get("messages", ())):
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

    def forget(self, thread_id: str, lease: Lease) -> None:
        checkpoints.FencedSaver(self._ledger, lease).delete_thread(thread_id)
