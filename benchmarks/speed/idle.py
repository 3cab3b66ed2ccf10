"""What `countersign serve` costs while nothing happens. It reads /proc, so it needs Linux."""

import time
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path

from assistant.ledger.records import ActionStatus
from benchmarks.copies import multiply
from benchmarks.speed.bench import Bench
from benchmarks.speed.product import settings_for
from benchmarks.speed.script import request_text
from tests.support.installation import Installation
from tests.support.rig import Rig

PENDING = 10_000
SETTLE_SECONDS = 5


def measure(bench: Bench, seconds: float) -> list[tuple[float, float]]:
    """Memory and CPU with no pending action and with many. The two run side by side."""
    with redirect_stdout(None), ExitStack() as stack:
        processes = [_serve(bench, stack, pending) for pending in (0, PENDING)]
        time.sleep(SETTLE_SECONDS)
        before = [_cpu_seconds(each) for each in processes]
        time.sleep(seconds)
        return [
            (_megabytes(each), 100 * (_cpu_seconds(each) - began) / seconds)
            for each, began in zip(processes, before, strict=True)
        ]


def _serve(bench: Bench, stack: ExitStack, pending: int) -> Path:
    settings = settings_for(bench.fresh())
    made = stack.enter_context(closing(Installation(settings.pop("home"))))
    made.configure(**settings)
    rig = Rig(made.home, None, **settings)
    if pending:
        request = rig.ask(request_text(0))
        multiply(rig, request, pending // len(request.actions) - 1)
    with rig.ledger.read() as tx:
        assert len(tx.actions.having(ActionStatus.PENDING)) == pending
    rig.ledger.close()
    return Path("/proc", str(made.start().pid))


def _cpu_seconds(process: Path) -> float:
    return sum(int(each.read_text().split()[0]) for each in process.glob("task/*/schedstat")) / 1e9


def _megabytes(process: Path) -> float:
    return int((process / "status").read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6
