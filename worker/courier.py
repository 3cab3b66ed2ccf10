"""Sweeping and carrying out, on threads that never wait for a model."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from assistant.ledger.records import Action
from assistant.service import Service, sweep
from assistant.service.carry_out import carry_out

log = logging.getLogger(__name__)

THREADS = 8


class Courier:
    def __init__(self, service: Service, actions_due: threading.Event) -> None:
        self._service = service
        self._actions_due = actions_due
        self._pool = ThreadPoolExecutor(THREADS, "courier")
        self._under_way: set[str] = set()

    def sweep(self) -> None:
        for lease_name, action in sweep.due_actions(self._service).items():
            if lease_name not in self._under_way and len(self._under_way) < THREADS:
                self._under_way.add(lease_name)
                self._pool.submit(self._carry_out, lease_name, action)
        sweep.wake_due_threads(self._service)

    def finish(self) -> None:
        """Wait for the actions under way."""
        self._pool.shutdown()

    def _carry_out(self, lease_name: str, action: Action) -> None:
        try:
            carry_out(self._service, action)
        except Exception:
            log.exception("Action %s was interrupted and will be taken up again", action.id)
            return
        finally:
            self._under_way.discard(lease_name)
        self._actions_due.set()  # another action may be waiting for this lease or this thread
