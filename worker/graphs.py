"""Running the graphs, on Celery's threads."""

import threading
from functools import partial

from assistant.service import Service
from assistant.service.execution import sweep
from assistant.service.requests.advance import Runner, advance
from worker.celery_app import ADVANCE, CeleryWakeups
from worker.jobs import survive


class Graphs:
    def __init__(
        self,
        service: Service,
        runner: Runner,
        wakeups: CeleryWakeups,
        concurrency: int,
        stop: threading.Event,
    ) -> None:
        self._service, self._runner, self._stop = service, runner, stop
        self._wakeups, self._concurrency = wakeups, concurrency
        self._busy: set[int] = set()

        def task(thread_id: str) -> None:
            self._advance(thread_id)

        wakeups.app.task(name=ADVANCE, shared=False)(task)
        wakeups.app.set_default()  # the pool's threads look tasks up in the default app
        # Threads, because a graph spends its time waiting for the model.
        controller = wakeups.app.WorkController(
            pool_cls="threads",
            concurrency=concurrency,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        wakeups.without_broker = partial(controller.pool.executor.submit, self._advance)
        self.consumer = threading.Thread(target=controller.start, name="celery", daemon=True)
        self.consumer.start()

    def sweep(self) -> None:
        """A busy worker repeats no wake-up, or they would pile up in the broker."""
        free = self._concurrency - len(self._busy)
        if free > 0 and not self._stop.is_set():
            sweep.wake_due_threads(self._service, free, self._wakeups.on_their_way())

    def _advance(self, thread_id: str) -> None:
        if self._stop.is_set():
            return
        self._busy.add(threading.get_ident())
        try:
            survive(partial(advance, self._service, self._runner, thread_id), thread_id=thread_id)
        finally:
            self._busy.discard(threading.get_ident())
