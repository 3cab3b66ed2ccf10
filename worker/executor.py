"""Carrying out, on threads that never wait for a model."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

from assistant.errors import Unavailable
from assistant.service import Service
from assistant.service.execution import sweep
from assistant.service.execution.claim import carry_out, past_return
from worker.jobs import survive

THREADS = 8
GRACE_SECONDS = 10


class Executor:
    def __init__(self, service: Service, actions_due: threading.Event) -> None:
        self._service = service
        self._actions_due = actions_due
        self._pool = ThreadPoolExecutor(THREADS, "executor")
        self._jobs: dict[str, Future[bool]] = {}  # by lease

    def sweep(self) -> None:
        self._jobs = {name: job for name, job in self._jobs.items() if not job.done()}
        for name, action in sweep.due_actions(self._service).items():
            if name not in self._jobs and len(self._jobs) < THREADS:
                job = partial(carry_out, self._service, action)
                self._jobs[name] = self._pool.submit(survive, job, **action.ids)
                self._jobs[name].add_done_callback(self._look_again)

    def finish(self) -> None:
        """Let the actions under way finish. A slow one is handed on, if it still can be."""
        wait(self._jobs.values(), GRACE_SECONDS)
        ledger = self._service.ledger
        try:
            with ledger.write() as tx:
                kept = ledger.release_leases(tx, keep=past_return(tx))
        except Unavailable:
            kept = set(self._jobs)  # any of them may hold a receipt that only it knows of
        wait(job for name, job in self._jobs.items() if name in kept)

    def _look_again(self, job: Future[bool]) -> None:
        """Another action may be waiting for its lease or its thread, which are free only now."""
        if job.result():
            self._actions_due.set()
