"""How the installation as a whole is doing. Any process can tell, because the ledger knows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.service import Service


@dataclass(frozen=True)
class Figures:
    workers: int
    requests: Mapping[RequestStatus, int]
    actions: Mapping[tuple[str, ActionStatus], int]  # by tool and status
    overdue: timedelta  # how long ago the most delayed approved action should have been done


def worker_is_alive(service: Service) -> bool:
    with service.ledger.read() as tx:
        return tx.leases.workers() > 0


def figures(service: Service) -> Figures:
    with service.ledger.read() as tx:
        due = [action.due_at for action in tx.actions.due() if action.due_at]
        overdue = tx.now - min(due, default=tx.now)
        return Figures(tx.leases.workers(), tx.requests.tally(), tx.actions.tally(), overdue)
