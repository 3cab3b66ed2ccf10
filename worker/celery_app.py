"""The Celery app. Its one task carries a thread's id and nothing else."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from celery import Celery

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
