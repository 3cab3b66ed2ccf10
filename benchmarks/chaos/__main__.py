"""The chaos run. It exits with 1 unless every count of its verdict is 0."""

import shutil
import signal
import sys
import tempfile
import time
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

from benchmarks.chaos.plan import DECKS, Plan, make_plan
from benchmarks.chaos.report import report
from benchmarks.chaos.run import run
from benchmarks.chaos.verdict import judge
from benchmarks.chaos.without import GUARDS


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--actions", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=3 * len(DECKS["all"]))
    parser.add_argument("--deck", choices=DECKS, default="all", help="which faults are dealt")
    parser.add_argument("--lease", type=int, default=Plan.lease_seconds, help="seconds")
    parser.add_argument(
        "--freeze", type=int, default=Plan.freeze_seconds, help="seconds beyond the lease, at least"
    )
    parser.add_argument("--postgres", action="store_true", help="instead of SQLite")
    parser.add_argument("--without", choices=GUARDS, help="remove a guard, to see the run fail")
    parser.add_argument("--keep", action="store_true", help="keep the data of a run that passes")
    options = parser.parse_args()
    if min(options.actions, options.lease) < 1 or min(options.faults, options.freeze) < 0:
        parser.error("Give at least 1 action and a lease of 1 second, and no negative number.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    folder, began = Path(tempfile.mkdtemp(prefix="countersign-chaos-")), time.monotonic()
    print(f"Logs and data, kept if the run fails: {folder}", flush=True)
    plan = make_plan(options.seed, options.actions, options.faults, DECKS[options.deck])
    plan = replace(plan, lease_seconds=options.lease, freeze_seconds=options.freeze)
    result = run(plan, folder, postgres=options.postgres, without=options.without)
    failed = any(judge(result.evidence).values())
    print(*report(result), sep="\n")
    print(f"{'Failed' if failed else 'Passed'} in {time.monotonic() - began:.0f} s")
    if not (failed or options.keep):
        shutil.rmtree(folder)
    return int(failed)


sys.exit(main())
