"""Run WorkBench's mail and calendar tasks with the model of your settings, or check the runner."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from assistant.errors import Refusal
from benchmarks.workbench import oracle, report
from benchmarks.workbench.checks import CHECKS, Check
from benchmarks.workbench.office import open_office
from benchmarks.workbench.puppet import Puppet
from benchmarks.workbench.results import Result, ResultsFile
from benchmarks.workbench.suite import Suite, Task, load
from countersign.connecting.parts import MODEL
from countersign.models import model_key
from countersign.settings import Settings
from countersign.sources import load_settings

MODEL_SETTINGS = (*MODEL.fields, "host_machine", "model_timeout", "context_tokens")
MAX_OUTAGES = 3  # in a row
RESULTS = Path("workbench-results.jsonl")


def main(arguments: Sequence[str]) -> int:
    """1 means that a check failed or that tasks are left, and 2 that the input is at fault."""
    options = _options(arguments)
    try:
        suite = load(options.folder)
        tasks = suite.tasks[: options.limit]
        print(f"Data {suite.digest}: {len(tasks)} of {len(suite.tasks)} mail and calendar tasks")
        if suite.left_out:
            print(f"Left out, since they need other tools: {suite.left_out}")
        if options.check:
            return _check(CHECKS[options.check], suite, tasks)
        return _measure(suite, tasks, options.results)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. A run with a model goes on from here when run again.", file=sys.stderr)
        return 130


def _options(arguments: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.workbench", description=__doc__)
    parser.add_argument("folder", type=Path, help="with WorkBench's CSV files")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N tasks")
    run = parser.add_mutually_exclusive_group()
    run.add_argument(
        "--results", type=Path, default=RESULTS, metavar="FILE", help=f"instead of {RESULTS}"
    )
    for name, check in CHECKS.items():
        run.add_argument(
            f"--{name}", dest="check", action="store_const", const=name, help=check.title
        )
    options = parser.parse_args(arguments)
    if options.limit is not None and options.limit < 1:
        parser.error("Give a limit of at least 1.")
    return options


def _check(check: Check, suite: Suite, tasks: Sequence[Task]) -> int:
    print(check.title)
    results, faults = [], 0
    with (
        closing(Puppet()) as puppet,
        open_office(suite, {"model": "puppet", "openai_base_url": puppet.url}) as office,
    ):
        for task in tasks:
            puppet.perform(oracle.play(task, check.calls(task, suite), suite.sandbox))
            results.append(result := office.attempt(task))
            _progress(len(results), len(tasks), result)
            if result.ending != "finished" or not check.holds(task, result):
                faults += 1
                print(f"Not as it must be: {result}")
    print(*report.figures(results, len(tasks)), sep="\n")
    print(f"The check failed for {faults} tasks." if faults else "The check passed.")
    return int(faults > 0)


def _measure(suite: Suite, tasks: Sequence[Task], path: Path) -> int:
    model = _model_settings()
    file = ResultsFile(path, {**_identity(model), "data": suite.digest})
    results = file.resume()
    print(f"Accuracy of {model['model']}, kept in {path}")
    # Tasks that always bring the server down must not keep the untried ones from their turn.
    due = sorted(_unscored(tasks, results), key=lambda task: task.name in results)
    outages = 0
    with open_office(suite, model) as office:
        for number, task in enumerate(due, len(tasks) - len(due) + 1):
            results[task.name] = result = office.attempt(task)
            file.add(result)
            _progress(number, len(tasks), result)
            outages = outages + 1 if result.ending == "outage" else 0
            if outages == MAX_OUTAGES:
                print(f"Stopped after {outages} outages in a row. {result.said}")
                break
    chosen = [results[task.name] for task in tasks if task.name in results]
    print(*report.figures(chosen, len(tasks)), *report.spending(chosen), sep="\n")
    return int(bool(_unscored(tasks, results)))


def _unscored(tasks: Sequence[Task], results: Mapping[str, Result]) -> list[Task]:
    scored = {name for name, result in results.items() if result.ending != "outage"}
    return [task for task in tasks if task.name not in scored]


def _model_settings() -> dict[str, Any]:
    settings, _ = load_settings()
    if not settings.model:
        raise Refusal(
            "No model is set up. Run `countersign setup` or set COUNTERSIGN_MODEL, "
            "or pass --oracle, which needs none."
        )
    model_key(settings)
    return {name: getattr(settings, name) for name in MODEL_SETTINGS}


def _identity(model: Mapping[str, Any]) -> dict[str, str]:
    """Two servers may give one name to different models. A URL may hold a password."""
    settings = Settings.model_validate(model)
    provider = settings.provider
    host = urlsplit(settings.model_url(provider) or "").netloc.rpartition("@")[2]
    server = host or provider.server.title
    return {"model": model["model"], "server": server, "context": str(model["context_tokens"])}


def _progress(number: int, total: int, result: Result) -> None:
    print(f"{number}/{total} {result.task}: {report.verdict(result)}", file=sys.stderr, flush=True)
