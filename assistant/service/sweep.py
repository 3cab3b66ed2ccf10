"""Finding due work in the ledger, so that nothing depends on a wake-up arriving."""

from datetime import timedelta

from assistant.ledger.records import Action
from assistant.service import Service
from assistant.service.carry_out import lease_name

WAKE_AGAIN_AFTER = timedelta(seconds=5)


def wake_due_threads(service: Service, limit: int) -> None:
    with service.ledger.read() as tx:
        due = tx.threads.due(limit)
    if not due:
        return
    with service.write() as tx:
        tx.threads.postpone(due, WAKE_AGAIN_AFTER)
    for thread_id in due:
        service.wake.thread(thread_id)


def due_actions(service: Service) -> dict[str, Action]:
    """For each lease that is free, the next due action: an interrupted write, else the oldest."""
    ready: dict[str, Action] = {}
    with service.ledger.read() as tx:
        for action in sorted(tx.actions.due(), key=lambda action: not action.committed):
            ready.setdefault(lease_name(action), action)
        return {name: action for name, action in ready.items() if not tx.leases.is_held(name)}
