"""The queue and a decision, with few and many past actions. Run `python -m benchmarks.inbox`."""

import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.copies import multiply
from tests.support.plans import EVENT, MAIL, plan
from tests.support.rig import TOKEN, Clock, Rig
from tests.support.showcase import app_of
from tests.support.visitor import Visitor

SMALL, LARGE = 1_000, 100_000
MOST_SLOWDOWN = 1.5
WAITING_PLANS = 5
ROUNDS = 41


def add_past(rig: Rig, count: int) -> None:
    """Copies of one mail that was really sent, each with its thread, request and history."""
    [sent] = plan(rig, MAIL)
    rig.decide(sent, "approve")
    multiply(rig, rig.request_of(sent), count)


class Subject:
    def __init__(self, home: Path, count: int) -> None:
        self.rig = Rig(home, Clock())
        add_past(self.rig, count)
        for _ in range(WAITING_PLANS):
            plan(self.rig, EVENT, MAIL)
        owner = Visitor(app_of(self.rig))
        page = owner.post("/sign-in", token=TOKEN)
        self.client = owner.client
        self.csrf = re.findall(r'name="csrf_token" value="(.+?)"', page.text)[0]

    def get(self, path: str) -> float:
        return timed(lambda: self.client.get(path).status_code, 200)

    def decide(self) -> float:
        [action] = plan(self.rig, MAIL)
        form = {"csrf_token": self.csrf, "type": "approve", "revision": action.revision}
        path = f"/actions/{action.id}/decision"
        seconds = timed(lambda: self.client.post(path, data=form).status_code, 303)
        self.rig.work()
        return seconds


def timed(call: Callable[[], int], expected: int) -> float:
    start = time.perf_counter()
    status = call()
    assert status == expected, status
    return time.perf_counter() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        subjects = {size: Subject(Path(scratch, str(size)), size) for size in (SMALL, LARGE)}
        times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for _ in range(ROUNDS):  # in turns, so that both sizes meet the same load
            for size, subject in subjects.items():
                times["queue page"][size].append(subject.get("/"))
                times["decision"][size].append(subject.decide())
        searches = [subject.get("/requests?q=zeppelin") for subject in subjects.values()]

    print(f"{'past actions':<24}{SMALL:>11,}{LARGE:>11,}  ratio")
    ratios = []
    for name, by_size in times.items():
        small, large = (statistics.median(by_size[size]) * 1000 for size in (SMALL, LARGE))
        ratios.append(large / small)
        print(f"{name:<24}{small:>8.1f} ms{large:>8.1f} ms{ratios[-1]:>7.2f}")
    print(f"{'search with no match':<24}" + "".join(f"{s * 1000:>8.0f} ms" for s in searches))
    return int(max(ratios) > MOST_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
