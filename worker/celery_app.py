"""The Celery app, which runs the graphs. Its one task carries a thread's id and nothing else."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from celery import Celery

from assistant.errors import SettingsChanged
from assistant.service.execution import sweep
from assistant.service.requests.advance import advance
from worker.jobs import Equipment, survive

log = logging.getLogger(__name__)


ADVANCE = "countersign.advance"

AVOID_BROKER_SECONDS = 10
ON_ITS_WAY_SECONDS = 1

_EMBEDDED = {"polling_interval": 0.05}
_REDIS = {"socket_timeout": 5, "socket_connect_timeout": 2, "max_retries": 0}


def create_celery(broker_url: str | None) -> Celery:
    """Without a URL the broker is kombu's in-memory transport, private to this process."""
    app = Celery("countersign", set_as_current=False)
    app.conf.update(
        broker_url=broker_url or "memory://localhost",
        broker_transport_options=_REDIS if broker_url else _EMBEDDED,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue="countersign",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app


class CeleryWakeups:
    """Publishes from a thread of its own, so that a slow broker never holds up a decision."""

    def __init__(self, app: Celery) -> None:
        self.app = app
        self.actions_due = threading.Event()
        # A worker puts its own pool here, and so goes on while Redis is away.
        self.without_broker: Callable[[str], object] = lambda thread_id: None
        self._unsent: set[str] = set()
        self._latest: deque[tuple[float, str]] = deque(maxlen=256)
        self._avoid_broker_until = 0.0
        self._publisher = ThreadPoolExecutor(1, "wake")

    def thread(self, thread_id: str) -> None:
        if thread_id not in self._unsent:
            self._unsent.add(thread_id)
            self._latest.append((time.monotonic(), thread_id))
            self._publisher.submit(self._publish, thread_id)

    def on_their_way(self) -> set[str]:
        """The threads whose wake-up is too young to be taken for lost."""
        since = time.monotonic() - ON_ITS_WAY_SECONDS
        return {thread_id for at, thread_id in self._latest.copy() if at > since}

    def actions(self) -> None:
        """This reaches a worker in the same process. The others find out at their next sweep."""
        self.actions_due.set()

    def _publish(self, thread_id: str) -> None:
        self._unsent.discard(thread_id)
        # A broker that has gone silent would cost each wake-up in turn a whole timeout.
        if time.monotonic() < self._avoid_broker_until:
            self.without_broker(thread_id)
            return
        try:
            self.app.send_task(ADVANCE, args=[thread_id])
        except Exception as error:
            log.warning("broker.unavailable", extra={"thread_id": thread_id, "cause": str(error)})
            self._avoid_broker_until = time.monotonic() + AVOID_BROKER_SECONDS
            self.without_broker(thread_id)


class Graphs:
    def __init__(
        self,
        equipment: Callable[[], Equipment],
        wakeups: CeleryWakeups,
        concurrency: int,
        stop: threading.Event,
    ) -> None:
        self._equipment, self._stop = equipment, stop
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
        if free > 0 and not self._stop.is_set() and not (now := self._equipment()).fault:
            sweep.wake_due_threads(now.service, free, self._wakeups.on_their_way())

    def _advance(self, thread_id: str) -> None:
        if self._stop.is_set():
            return
        self._busy.add(threading.get_ident())
        try:
            survive(partial(self._follow_settings, thread_id), thread_id=thread_id)
        finally:
            self._busy.discard(threading.get_ident())

    def _follow_settings(self, thread_id: str) -> None:
        """After a change of settings, a request goes on from its checkpoint with the new ones."""
        while not (now := self._equipment()).fault:
            with suppress(SettingsChanged):
                advance(now.service, now.runner, thread_id)
                return
