"""The life of a worker, from start to a clean stop."""

import logging
import threading
from collections.abc import Callable

from assistant.errors import Refusal
from assistant.ledger.leases import LEASE_TIME
from assistant.ledger.records import new_id
from assistant.service import Service
from assistant.service.advance import Runner, advance
from assistant.service.sweep import WORKER_LEASE_PREFIX
from worker.celery_app import ADVANCE, CeleryWakeups
from worker.courier import Courier

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
HEARTBEAT_SECONDS = LEASE_TIME.total_seconds() / 4


def run_worker(
    service: Service,
    runner: Runner,
    wakeups: CeleryWakeups,
    concurrency: int,
    stop: threading.Event,
    on_ready: Callable[[], None],
) -> None:
    """Work until `stop` is set, then finish the sends under way.

    Graphs are not waited for. Their leases are released, and the next worker goes on from the
    checkpoint.
    """
    ledger = service.ledger
    courier = Courier(service, wakeups.actions_due)
    finished = threading.Event()

    def heartbeat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            _survive(ledger.renew_leases)

    with ledger.hold(WORKER_LEASE_PREFIX + new_id("wrk")):
        threading.Thread(target=heartbeat, name="heartbeat", daemon=True).start()
        consumer = _start_celery(service, runner, wakeups, concurrency)
        on_ready()
        while consumer.is_alive() and not stop.is_set():
            wakeups.actions_due.clear()
            _survive(courier.sweep)
            wakeups.actions_due.wait(SWEEP_SECONDS)
        courier.finish()
        finished.set()
    ledger.release_leases()
    if not stop.is_set():
        raise Refusal("Celery stopped by itself. Check COUNTERSIGN_BROKER_URL and the log above.")


def _start_celery(
    service: Service, runner: Runner, wakeups: CeleryWakeups, concurrency: int
) -> threading.Thread:
    def advance_thread(thread_id: str) -> None:
        _survive(lambda: advance(service, runner, thread_id))

    wakeups.app.task(name=ADVANCE, shared=False)(advance_thread)
    wakeups.app.set_default()  # the pool's threads look tasks up in the default app
    # Threads, because a graph spends its time waiting for the model.
    controller = wakeups.app.WorkController(
        pool_cls="threads",
        concurrency=concurrency,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    consumer = threading.Thread(target=controller.start, name="celery", daemon=True)
    consumer.start()
    return consumer


def _survive(job: Callable[[], None]) -> None:
    """Due work stays due in the ledger, so a job that fails is simply run again later."""
    try:
        job()
    except Refusal as refusal:
        log.error("%s", refusal)
    except Exception:
        log.exception("A job of the worker failed")
