"""The life of a worker, from start to a clean stop."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from assistant.access.delegates import Delegate
from assistant.errors import Refusal
from assistant.ledger import bulletins
from assistant.ledger.leases import WORKER_PREFIX
from assistant.ledger.records import new_id
from assistant.notify import delegates
from assistant.notify.notifier import Notifier, keep_channels
from assistant.service import AskModel, Job, Service
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.decisions.removed_accounts import return_cards
from assistant.service.delegates import newly_private
from assistant.service.delegates.narrowing import narrowed
from assistant.service.tidy import tidy
from worker.celery_app import CeleryWakeups, Graphs
from worker.executor import Executor
from worker.garbage import collect_seldom
from worker.jobs import Equipment, survive

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
PAUSE_AFTER_FAILURE_SECONDS = 2
HEARTBEATS_PER_LEASE = 4
TIDY_SECONDS = 3600
EXPIRY_SECONDS = 30
PRIVACY_SECONDS = 30
NOTIFY_SECONDS = 1

_HELD = "settings:"  # it begins the keys of those bulletins


def run_worker(
    equipment: Callable[[], Equipment],
    wakeups: CeleryWakeups,
    concurrency: int,
    stop: threading.Event,
    on_ready: Callable[[], None],
) -> None:
    """Work until `stop` is set, then finish the sends under way.

    Graphs are not waited for. Their leases are released, and the next worker goes on from the
    checkpoint.
    """
    ledger = equipment().service.ledger
    with ledger.hold(WORKER_PREFIX + new_id("wrk")):
        heartbeat = ledger.lease_time / HEARTBEATS_PER_LEASE
        _repeat("heartbeat", heartbeat.total_seconds(), ledger.renew_leases)
        background = _Background(equipment)
        survive(background.follow)
        _repeat("settings", SWEEP_SECONDS, background.follow)
        executor = Executor(lambda: equipment().service, wakeups.actions_due)
        graphs = Graphs(equipment, wakeups, concurrency, stop)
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
        background.stop()
        executor.finish()
    if not stop.is_set():
        raise Refusal("Celery stopped by itself. Check COUNTERSIGN_BROKER_URL and the log above.")


class _Background:
    """The jobs that repeat. Those of one equipment end when the next one's begin."""

    def __init__(self, equipment: Callable[[], Equipment]) -> None:
        self._equipment = equipment
        self._service: Service | None = None
        self._replaced = threading.Event()
        # The fault last told of. It is not None, so that an earlier worker's bulletin goes.
        self._told: str | None = ""
        self._stopping = False

    def stop(self) -> None:
        """No job takes up again what the stopping worker hands to the next."""
        self._stopping = True

    def follow(self) -> None:
        now = self._equipment()
        if now.service is not self._service:
            self._replaced.set()
            self._service, self._replaced = now.service, threading.Event()
            self._start(now.service, now.ask, self._replaced)
        if now.fault != self._told:
            _tell_whether_held(now)
            self._told = now.fault

    def _start(self, service: Service, ask: AskModel | None, replaced: threading.Event) -> None:
        """Each channel has a thread that nothing waits for, not even a stop."""
        keep = partial(keep_channels, service)
        survive(keep)  # ahead of the first graph, whose cards a new channel would take for old ones
        # These go on while work is held, so that the owner hears of it.
        for channel in service.channels:
            _repeat("notify", NOTIFY_SECONDS, Notifier(service, channel).look, replaced)
        others = _DelegatesChannels(service)
        _repeat("delegates", NOTIFY_SECONDS, others.follow, replaced, then=others.end)
        for job in (
            Job("channels", TIDY_SECONDS, keep),
            Job("tidy", TIDY_SECONDS, partial(tidy, service)),
            Job("removed accounts", TIDY_SECONDS, partial(return_cards, service)),
            Job("expiry", EXPIRY_SECONDS, partial(remind_and_expire, service)),
            Job("private events", PRIVACY_SECONDS, partial(newly_private.hide, service)),
            *(job for feature in service.features for job in feature.jobs(service, ask)),
        ):
            run = partial(self._run, service, job)
            _repeat(job.name, job.pause_seconds, run, replaced, then=job.rest)

    def _run(self, service: Service, job: Job) -> None:
        if self._stopping or service.outdated():
            job.rest()
        else:
            job.run()


class _DelegatesChannels:
    """A thread for each, which begins and ends with its delegate's grant."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._ends: dict[Delegate, threading.Event] = {}

    def follow(self) -> None:
        live = delegates.channels(self._service)
        for gone in self._ends.keys() - live.keys():
            self._ends.pop(gone).set()
        for new in live.keys() - self._ends.keys():
            notifier = Notifier(narrowed(self._service, new), live[new])
            self._ends[new] = threading.Event()
            _repeat("notify", NOTIFY_SECONDS, notifier.look, self._ends[new])

    def end(self) -> None:
        for each in self._ends.values():
            each.set()


def _tell_whether_held(now: Equipment) -> None:
    """The pages may run in another process, to which the same settings look sound."""
    with now.service.write() as tx:
        bulletins.withdraw(tx, _HELD)
        if now.fault:
            title = "Work is held until the settings are mended"
            bulletins.post(tx, _HELD + new_id("set"), title, now.fault, "/settings")


def _repeat(
    name: str,
    seconds: float,
    job: Callable[[], None],
    until: threading.Event | None = None,
    then: Callable[[], None] = lambda: None,
) -> None:
    ended = until or threading.Event()

    def loop() -> None:
        while not ended.is_set():
            ended.wait(seconds if survive(job) else max(seconds, PAUSE_AFTER_FAILURE_SECONDS))
        survive(then)

    threading.Thread(target=loop, name=name, daemon=True).start()
