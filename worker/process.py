"""The life of a worker, from start to a clean stop."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from assistant.errors import Refusal
from assistant.ledger.leases import WORKER_PREFIX
from assistant.ledger.records import new_id
from assistant.notify.notifier import Notifier, keep_channels
from assistant.service import AskModel, Service
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.requests.advance import Runner
from assistant.service.tidy import tidy
from worker.celery_app import CeleryWakeups, Graphs
from worker.executor import Executor
from worker.garbage import collect_seldom
from worker.jobs import survive

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
PAUSE_AFTER_FAILURE_SECONDS = 2
HEARTBEATS_PER_LEASE = 4
TIDY_SECONDS = 3600
EXPIRY_SECONDS = 30
NOTIFY_SECONDS = 1


def run_worker(
    service: Service,
    runner: Runner,
    wakeups: CeleryWakeups,
    concurrency: int,
    stop: threading.Event,
    on_ready: Callable[[], None],
    ask: AskModel | None = None,
) -> None:
    """Work until `stop` is set, then finish the sends under way.

    Graphs are not waited for. Their leases are released, and the next worker goes on from the
    checkpoint.
    """
    with service.ledger.hold(WORKER_PREFIX + new_id("wrk")):
        heartbeat = service.ledger.lease_time / HEARTBEATS_PER_LEASE
        _repeat("heartbeat", heartbeat.total_seconds(), service.ledger.renew_leases)
        _repeat("tidy", TIDY_SECONDS, partial(tidy, service))
        _repeat("expiry", EXPIRY_SECONDS, partial(remind_and_expire, service))
        _start_notifying(service)
        for feature in service.features:
            for job in feature.jobs(service, ask):
                _repeat(job.name, job.pause_seconds, job.run)
        executor = Executor(service, wakeups.actions_due)
        graphs = Graphs(service, runner, wakeups, concurrency, stop)
        _repeat("threads", SWEEP_SECONDS, graphs.sweep)
        collect_seldom()
        on_ready()
        while graphs.consumer.is_alive() and not stop.is_set():
            wakeups.actions_due.clear()
            if survive(executor.sweep):
                wakeups.actions_due.wait(SWEEP_SECONDS)
            else:
                stop.wait(PAUSE_AFTER_FAILURE_SECONDS)
        log.info("worker.stopping")
        executor.finish()
    if not stop.is_set():
        raise Refusal("Celery stopped by itself. Check COUNTERSIGN_BROKER_URL and the log above.")


def _start_notifying(service: Service) -> None:
    """Each channel has a thread that nothing waits for, not even a stop."""
    keep = partial(keep_channels, service)
    survive(keep)  # ahead of the first graph, whose cards a new channel would take for old ones
    _repeat("channels", TIDY_SECONDS, keep)
    for channel in service.channels:
        _repeat("notify", NOTIFY_SECONDS, Notifier(service, channel).look)


def _repeat(name: str, seconds: float, job: Callable[[], None]) -> None:
    def loop() -> None:
        while True:
            time.sleep(seconds if survive(job) else max(seconds, PAUSE_AFTER_FAILURE_SECONDS))

    threading.Thread(target=loop, name=name, daemon=True).start()
