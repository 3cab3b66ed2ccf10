"""What a subject is put through. Each load runs in a process of its own, and returns figures."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from benchmarks.speed.script import request_text
from benchmarks.speed.setting import Setting

WARM_UP = 2  # requests that no figure includes, numbered from 0
DECISIONS = 40


class Subject(Protocol):
    def ask(self, text: str, thread_id: str | None = None) -> tuple[str, Any]:
        """Returns the thread and its cards, once they wait."""

    def approve(self, thread_id: str, cards: Any) -> None:
        """Returns once the request is done."""


def start(name: str, setting: Setting) -> Subject:
    """Only what the subject needs is imported, since a larger heap costs time to collect."""
    subject: Subject
    if name == "product":
        from benchmarks.speed.product import Product

        subject = Product(setting)
    else:
        from benchmarks.speed.plain import Bare, Baseline

        subject = {"bare": Bare, "baseline": Baseline}[name](setting)
    _together(subject, range(WARM_UP), WARM_UP)
    return subject


def throughput(subject: Subject, requests: int, in_flight: int) -> dict[str, float]:
    began, cpu = time.perf_counter(), time.process_time()
    _together(subject, range(WARM_UP, WARM_UP + requests), in_flight)
    return {
        "per_second": requests / (time.perf_counter() - began),
        "cpu_ms": 1000 * (time.process_time() - cpu) / requests,
    }


def long_thread(subject: Subject, turns: int) -> None:
    thread_id = None
    for number in range(WARM_UP, WARM_UP + turns):
        thread_id, cards = subject.ask(request_text(number), thread_id)
        subject.approve(thread_id, cards)


def decisions(subject: Subject, rivals: int) -> dict[int, float]:
    """When each request was approved, while `rivals` others are always waiting for the model."""
    numbers = range(WARM_UP, WARM_UP + DECISIONS)
    with ThreadPoolExecutor(DECISIONS) as pool:
        waiting = list(pool.map(lambda number: subject.ask(request_text(number)), numbers))
    more = itertools.count(numbers.stop)

    def rival() -> None:
        while True:
            subject.ask(request_text(next(more)))

    others = [threading.Thread(target=rival, daemon=True) for _ in range(rivals)]
    for other in others:
        other.start()
        time.sleep(0.1)  # spread out, as they are once a busy system has run for a while
    approved = {}
    with ThreadPoolExecutor(DECISIONS) as pool:
        jobs = []
        for number, (thread_id, cards) in zip(numbers, waiting, strict=True):
            time.sleep(0.37)
            approved[number] = time.time()
            jobs.append(pool.submit(subject.approve, thread_id, cards))
    for job in jobs:
        job.result()
    assert all(other.is_alive() for other in others), "A rival failed, so the load was too light."
    return approved


def _together(subject: Subject, numbers: range, in_flight: int) -> None:
    with ThreadPoolExecutor(in_flight) as pool:
        list(pool.map(lambda number: subject.approve(*subject.ask(request_text(number))), numbers))
