"""How long work waited after a kill, read from the exported history."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise

from benchmarks.chaos.evidence import Json

_ASIDES = ("action.receipt_updated", "action.late_receipt")


def time_of(entry: Json) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()


def recoveries(history: Sequence[Json], kills: Sequence[float]) -> list[float]:
    """For each kill, the seconds until all the work then under way had taken its next step.

    The history does not say which worker had what, so this is an upper bound. It includes the
    delay from any later fault that hit the same work.
    """
    # These come from the threads that file copies and from replaced workers, beside the work.
    history = [entry for entry in history if entry["event"] not in _ASIDES]
    steps = [*_attempts(history), *_turns(history)]
    waits = ([ended - kill for began, ended in steps if began <= kill < ended] for kill in kills)
    return [max(found) for found in waits if found]


def _attempts(history: Sequence[Json]) -> Iterator[tuple[float, float]]:
    for entries in _grouped(history, "action_id"):
        for entry, following in pairwise(entries):
            if entry["event"] == "action.running":
                yield time_of(entry), time_of(following)


def _turns(history: Sequence[Json]) -> Iterator[tuple[float, float]]:
    """From a submission to its first card, and from the last outcome to the answer."""
    for entries in _grouped(history, "request_id"):
        for entry, following in pairwise(entries):
            if entry["event"] == "request.submitted" or following["event"] == "request.done":
                yield time_of(entry), time_of(following)


def _grouped(history: Sequence[Json], key: str) -> list[list[Json]]:
    entries = sorted((entry for entry in history if entry[key]), key=lambda entry: entry[key])
    return [list(group) for _, group in groupby(entries, lambda entry: entry[key])]
