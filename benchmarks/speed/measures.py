"""The measures. Each runs its subjects in turns, so that all meet the same machine."""

import sqlite3
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from benchmarks.speed import idle, loads
from benchmarks.speed.bench import Bench

PAIR = ("product", "baseline")
TURNS = 100
MAX_PROMPT_TOKENS = 10_500


@dataclass(frozen=True)
class Line:
    what: str
    ours: float
    other: str
    theirs: float
    least: float | None = None  # the target for the ratio of ours to theirs
    most: float | None = None

    @property
    def met(self) -> bool:
        ratio = self.ours / self.theirs
        return (self.least or 0) <= ratio and (self.most is None or ratio <= self.most)


def throughput(bench: Bench, rounds: int) -> Iterator[Line]:
    for in_flight, threads, requests in ((32, 32, 96), (200, 128, 200)):

        def rate(name: str, load: tuple[int, int] = (requests, in_flight), pool: int = threads):
            figures = bench.run(name, loads.throughput, *load, model_seconds=1, threads=pool)
            bench.expect_once(load[0])
            return [figures["per_second"]]

        [ours], [baseline], [bare] = _in_turns((*PAIR, "bare"), rate, rounds)
        what = f"Requests a second, {in_flight} in flight"
        yield Line(what, ours, "baseline", baseline, least=1)
        yield Line(what, ours, "bare graph", bare, least=0.9)


def cost(bench: Bench, rounds: int, requests: int = 60) -> Iterator[Line]:
    def figures(name: str) -> list[float]:
        cpu = bench.run(name, loads.throughput, requests, 1)["cpu_ms"]
        bench.expect_once(requests)
        prompts, served = bench.model.prompts, requests + loads.WARM_UP
        calls, tokens = len(prompts) / served, sum(map(len, prompts)) / 4 / served
        return [cpu, calls, tokens, 100 * bench.model.shared_prefix(round(calls))]

    ours, theirs = _in_turns(PAIR, figures, rounds)
    yield Line("CPU for a request, ms", ours[0], "baseline", theirs[0], most=1)
    yield Line("Model calls for a request", ours[1], "baseline", theirs[1], most=5 / 7)
    what = "Prompt tokens, at 4 characters each"
    yield Line(what, ours[2], "target", MAX_PROMPT_TOKENS, most=1)
    yield Line(what, ours[2], "baseline", theirs[2])
    yield Line("Of those, a prefix seen before, %", ours[3], "baseline", theirs[3])


def sending(bench: Bench, rounds: int) -> Iterator[Line]:
    def p95(case: str) -> list[float]:
        name, _, rivals = case.partition(" ")
        approved = bench.run(name, loads.decisions, int(rivals), model_seconds=1)
        bench.expect_once(loads.DECISIONS)
        waits = [bench.smtp.arrivals(number)[0] - moment for number, moment in approved.items()]
        return [1000 * statistics.quantiles(waits, n=20, method="inclusive")[-1]]

    [busy], [idle], [baseline] = _in_turns(("product 64", "product 0", "baseline 64"), p95, rounds)
    what = "Decision to SMTP when saturated, p95, ms"
    yield Line(what, busy, "idle", idle, most=2)
    yield Line(what, busy, "baseline", baseline)


def disk(bench: Bench, rounds: int) -> Iterator[Line]:
    """Once is enough, since nothing here depends on the machine."""

    def megabytes(name: str) -> list[float]:
        bench.run(name, loads.long_thread, TURNS)
        bench.expect_once(TURNS)
        files = [path for path in bench.home.rglob("*") if path.is_file()]
        for path in files:
            if path.name.endswith("-wal"):  # as a clean stop would leave it
                with closing(sqlite3.connect(str(path).removesuffix("-wal"))) as database:
                    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return [sum(path.stat().st_size for path in files if path.exists()) / 1e6]

    [ours], [theirs] = _in_turns(PAIR, megabytes, 1)
    yield Line(f"Disk after a thread of {TURNS} turns, MB", ours, "baseline", theirs, most=1 / 20)


def waiting(bench: Bench, rounds: int) -> Iterator[Line]:
    none, many = idle.measure(bench, seconds=20 * rounds)
    for place, what in enumerate(("Memory, MB", "Idle CPU, % of a core")):
        what = f"{what}, with {idle.PENDING:,} pending"
        yield Line(what, many[place], "none", none[place], most=1.2)


def _in_turns(
    cases: Sequence[str], figures: Callable[[str], list[float]], rounds: int
) -> list[list[float]]:
    """For each case, the median of each of its figures."""
    taken = [[figures(case) for case in cases] for _ in range(rounds)]
    return [
        [statistics.median(values) for values in zip(*of_case, strict=True)]
        for of_case in zip(*taken, strict=True)
    ]
