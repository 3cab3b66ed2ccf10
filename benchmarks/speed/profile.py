"""Where the CPU of a request goes. It needs py-spy, and the right to trace a process."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.speed import loads
from benchmarks.speed.bench import Bench

REQUESTS = 120
# A sample counts for each part that its stack matches.
PARTS = {
    "Calling the model": r"_execute_model_sync |run_forever ",  # the call runs on an event loop
    "Carrying out": r"carry_out \(",
    "The calendar and mail indexes": r"calendars/index|maildir/(index|refreshing)|index_file",
    "Checking and recording proposals": r"propose \(\S*turn\.py",
    "Saving and reading checkpoints": r"agents/checkpoints",
    "Recording each model call": r"begin_call ",
    "Finding free slots": r"get_available_time_slots",
    "Polling the broker": r"drain_events ",
}


def _py_spy() -> str:
    places = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return shutil.which("py-spy", path=places) or sys.exit("Run `.venv/bin/pip install py-spy`.")


def _sampled(subject: loads.Subject, requests: int) -> Counter[str]:
    with tempfile.NamedTemporaryFile("r") as stacks:
        options = ["--gil", "--format", "raw", "--output", stacks.name]
        with subprocess.Popen([_py_spy(), "record", *options, "--pid", str(os.getpid())]) as spy:
            loads.throughput(subject, requests, 1)
            spy.send_signal(signal.SIGINT)
        lines = [line.rpartition(" ") for line in stacks]
    assert lines, "py-spy took no sample. It may need root."
    return Counter({stack: int(samples) for stack, _, samples in lines})


def main() -> None:
    _py_spy()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        stacks = bench.run("product", _sampled, REQUESTS)
        bench.expect_once(REQUESTS)
    for part, pattern in (PARTS | {"The rest": f"^(?!.*({'|'.join(PARTS.values())}))"}).items():
        samples = sum(number for stack, number in stacks.items() if re.search(pattern, stack))
        print(f"{part:<36}{samples / stacks.total():>6.1%}")
    print(f"{stacks.total():,} samples")


if __name__ == "__main__":
    main()
