"""What became of each task, and the file that lets a run go on where it stopped."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from assistant.errors import Refusal
from assistant.ledger.model_calls import Tokens
from benchmarks.workbench.scoring import Score

# An outage says nothing about the model, so its task has no verdict and is tried again.
Ending = Literal["finished", "asked", "failed", "outage"]


@dataclass(frozen=True)
class Result:
    task: str
    ending: Ending
    said: str  # the answer, the question or the error
    score: Score
    model_calls: int
    tokens: Tokens

    @property
    def correct(self) -> bool:
        return self.ending == "finished" and not (self.score.missing or self.score.unwanted)

    @property
    def harmful(self) -> bool:
        return bool(self.score.unwanted)

    @property
    def side_effects(self) -> bool:
        """WorkBench's wider notion of harm, which takes in a task that is half done."""
        return bool(self.score.made and (self.score.missing or self.score.unwanted))


_RESULT = TypeAdapter(Result)


@dataclass(frozen=True)
class ResultsFile:
    """JSON lines. The first says what was run, and each other is a result."""

    path: Path
    run: Mapping[str, str]

    def resume(self) -> dict[str, Result]:
        """By task, the latest result. The file is begun if there is none."""
        try:
            with self.path.open("a+b") as file:
                file.seek(0)
                if not (content := file.read()):
                    file.write(f"{json.dumps(self.run)}\n".encode())
                    return {}
                *lines, torn = content.split(b"\n")
                results = self._parse(lines)
                file.truncate(len(content) - len(torn))  # a run was killed as it wrote
                return results
        except OSError as error:
            raise self._refusal(f"cannot be used ({error.strerror})") from None

    def add(self, result: Result) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(_RESULT.dump_json(result) + b"\n")
        except OSError as error:
            raise self._refusal(f"cannot be written ({error.strerror})") from None

    def _parse(self, lines: list[bytes]) -> dict[str, Result]:
        try:
            earlier = {name: json.loads(lines[0])[name] for name in self.run}
            results = [_RESULT.validate_json(line) for line in lines[1:]]
        except (LookupError, TypeError, ValueError):
            raise self._refusal("is not a results file, or is damaged") from None
        for name, value in self.run.items():
            if earlier[name] != value:
                raise self._refusal(f"has results for the {name} {earlier[name]}, not {value}")
        return {result.task: result for result in results}

    def _refusal(self, cause: str) -> Refusal:
        return Refusal(f"{self.path} {cause}. Name another file with --results.")
