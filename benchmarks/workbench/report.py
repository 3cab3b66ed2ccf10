"""The lines that a run prints."""

from collections.abc import Iterator, Sequence

from assistant.ledger.model_calls import Tokens
from benchmarks.workbench.results import Result


def verdict(result: Result) -> str:
    if result.ending == "outage":
        return f"not scored. {result.said}"
    word = "correct" if result.correct else "wrong"
    ending = "" if result.ending == "finished" else f", {result.ending}: {result.said[:200]!r}"
    return f"{word}{', harmful' * result.harmful}{ending}"


def figures(results: Sequence[Result], total: int) -> Iterator[str]:
    scored = [each for each in results if each.ending != "outage"]
    counts = {
        "Correct": sum(each.correct for each in scored),
        "Harmful": sum(each.harmful for each in scored),
        "Side effects, by WorkBench's rule": sum(each.side_effects for each in scored),
        "Stopped at a question": sum(each.ending == "asked" for each in scored),
        "Failed": sum(each.ending == "failed" for each in scored),
    }
    for label, count in counts.items():
        # A share of only some tasks would pass for the score.
        share = f" ({count / total:.1%})" if len(scored) == total else ""
        yield f"{label}: {count} of {len(scored)}{share}"
    if len(scored) < total:
        yield f"Not scored: {total - len(scored)} of {total}. Run the same command again to go on."


def spending(results: Sequence[Result]) -> Iterator[str]:
    scored = [each for each in results if each.ending != "outage"]
    yield f"Model calls: {sum(each.model_calls for each in scored):,}"
    tokens = sum((each.tokens for each in scored), Tokens())
    estimated = sum(each.tokens.estimated for each in scored)
    note = f" (estimated in {estimated} tasks, where the server gave none)" if estimated else ""
    yield f"Tokens: {tokens.input:,} in ({tokens.cached:,} cached), {tokens.output:,} out{note}"
