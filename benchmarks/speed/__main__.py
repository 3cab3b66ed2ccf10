import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import measures
from benchmarks.speed.bench import Bench
from benchmarks.speed.measures import Line

MEASURES = {
    each.__name__: each
    for each in (
        measures.cost,
        measures.throughput,
        measures.sending,
        measures.disk,
        measures.waiting,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("--only", action="append", choices=MEASURES, help="repeat it for several")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10))
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        print(f"{'':<46}{'product':>9}  {'against':<22}{'ratio':>6}  target")
        for name in options.only or MEASURES:
            for line in MEASURES[name](bench, options.rounds):
                print(_shown(line), flush=True)
                missed |= not line.met
    return int(missed)


def _shown(line: Line) -> str:
    target = f">= {line.least:.3g}" if line.least else f"<= {line.most:.3g}" if line.most else ""
    return (
        f"{line.what:<46}{line.ours:>9.2f}  {line.other:<11}{line.theirs:>9.2f}  "
        f"{line.ours / line.theirs:>6.3f}  {target}{'' if line.met else '  MISSED'}"
    )


if __name__ == "__main__":
    sys.exit(main())
