"""Dealing out the faults. An aimed one waits until a call, a mail or a write reaches its stage."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from random import Random

from redis import Redis

from benchmarks.chaos.cluster import WEB, Cluster
from benchmarks.chaos.plan import AT_PROXIES, AT_SMTP, Blow, Fault, Plan, Stage
from benchmarks.chaos.proxies import Proxy
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for
from worker.celery_app import ADVANCE, create_celery

LONGER_FREEZE_SECONDS = (0, 3)
REDIS_AWAY_SECONDS = (0, 3)
SERVER_AWAY_SECONDS = (2, 6)
# About as long as a write takes, so that a fault lands before, inside or after it.
SCATTER_SECONDS = (0, 0.02)

_REDIS, _CALDAV, _IMAP = -2, -3, -4
_TARGETS = {
    Blow.KILL_WEB: WEB,
    Blow.RESTART_REDIS: _REDIS,
    Blow.EMPTY_REDIS: _REDIS,
    Blow.REPEAT: _REDIS,
    Blow.CALDAV_AWAY: _CALDAV,
    Blow.IMAP_AWAY: _IMAP,
}


class Saboteur:
    def __init__(
        self, plan: Plan, cluster: Cluster, redis: RedisServer, proxies: Mapping[Blow, Proxy]
    ) -> None:
        self.struck: Counter[Fault] = Counter()
        self.threads: Sequence[str] = ()  # those whose wake-ups can be repeated
        self._random, self._cluster, self._redis = Random(plan.seed), cluster, redis
        self._freeze_seconds = plan.lease_seconds + plan.freeze_seconds
        self._proxies = proxies  # by the blow that takes each away
        self._armed: list[Fault] = []
        self._healing: dict[int, Future[None]] = {}  # by target, which is spared meanwhile
        self._pool = ThreadPoolExecutor(len(cluster.workers) + len(set(_TARGETS.values())))
        self._lock = threading.Lock()

    def deal(self, fault: Fault) -> None:
        if fault.stage is not Stage.ANY:
            with self._lock:
                self._armed.append(fault)
            return

        def strike() -> bool:
            with self._lock:
                return self._strike(fault, self._random.choice(self._cluster.workers))

        wait_for(strike, "a target that has healed", 300)

    def reach(self, stage: Stage, worker: int = WEB) -> Blow | None:
        with self._lock:
            for fault in self._armed:
                if fault.stage is stage and self._strike(fault, worker):
                    self._armed.remove(fault)
                    return fault.blow
        return None

    def close(self) -> None:
        """Strike no more, and wait until everything is awake and running."""
        with self._lock:
            self._armed.clear()
        self._pool.shutdown()
        for healing in self._healing.values():
            healing.result()

    def _strike(self, fault: Fault, worker: int) -> bool:
        if fault.blow not in (*AT_SMTP, *AT_PROXIES):  # those are for the caller to do
            target = _TARGETS.get(fault.blow, worker)
            if healing := self._healing.get(target):
                if not healing.done():
                    return False
                healing.result()
            if fault.stage in (Stage.CALL, Stage.DATA):
                delay = self._random.uniform(*SCATTER_SECONDS)
                healing = self._pool.submit(self._harm_after, delay, fault.blow, target)
            else:
                healing = self._pool.submit(self._harm(fault.blow, target))
            self._healing[target] = healing
        self.struck[fault] += 1
        return True

    def _harm_after(self, seconds: float, blow: Blow, target: int) -> None:
        time.sleep(seconds)
        self._harm(blow, target)()

    def _harm(self, blow: Blow, target: int) -> Callable[[], None]:
        """Do what cannot wait, and return the rest."""
        match blow:
            case Blow.KILL | Blow.KILL_WEB:
                self._cluster.kill(target)
                return lambda: self._cluster.restart(target)
            case Blow.FREEZE | Blow.FREEZE_BEFORE:
                at = self._cluster.freeze(target)
                seconds = self._freeze_seconds + self._random.uniform(*LONGER_FREEZE_SECONDS)
                return lambda: self._cluster.wake(target, at, seconds)
            case Blow.CALDAV_AWAY | Blow.IMAP_AWAY:
                seconds = self._random.uniform(*SERVER_AWAY_SECONDS)
                return lambda: self._proxies[blow].stay_away(seconds)
            case Blow.RESTART_REDIS:
                return self._restart_redis
            case Blow.EMPTY_REDIS:
                return self._empty_redis
            case _:
                return self._repeat_messages

    def _restart_redis(self) -> None:
        self._redis.close()
        time.sleep(self._random.uniform(*REDIS_AWAY_SECONDS))
        self._redis.start()

    def _empty_redis(self) -> None:
        with closing(Redis.from_url(self._redis.url, socket_timeout=60)) as client:
            client.flushall()

    def _repeat_messages(self) -> None:
        celery = create_celery(self._redis.url)
        with celery.connection_for_write() as connection:
            for thread_id in self.threads[-20:]:
                for _ in self._cluster.workers:
                    celery.send_task(ADVANCE, args=[thread_id], connection=connection)
