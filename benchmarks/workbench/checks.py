"""The runs without a model: what each plays, and how every task of it must come out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from assistant.errors import Refusal
from benchmarks.workbench import cells
from benchmarks.workbench.answers import Call
from benchmarks.workbench.results import Result
from benchmarks.workbench.suite import Suite, Task


@dataclass(frozen=True)
class Check:
    title: str
    calls: Callable[[Task, Suite], Sequence[Call]]
    holds: Callable[[Task, Result], bool]


def _near_miss(task: Task, suite: Suite) -> Sequence[Call]:
    """The answer with one argument of its last call wrong, or a mail where none is wanted."""
    if not task.answer:
        unasked = {"recipient": suite.colleagues[0], "subject": "Hello", "body": "Hello"}
        return [Call("email.send_email", unasked)]
    *right, last = task.answer
    args, sandbox = dict(last.args), suite.sandbox
    named = {value for call in task.answer for value in call.args.values()}
    if "recipient" in args:
        args["recipient"] = _other(suite.colleagues, named)
    elif "body" in args:
        args["body"] += " Or not."
    elif "email_id" in args:
        args["email_id"] = _other(sandbox.mails, named)
    elif "event_id" in args:
        args["event_id"] = _other(sandbox.events, named)
    else:
        late = cells.moment(args["event_start"]) + timedelta(minutes=30)
        args["event_start"] = f"{late:%Y-%m-%d %H:%M:%S}"
    return [*right, Call(last.tool, args)]


def _other(among: Iterable[str], named: set[str]) -> str:
    for each in among:
        if each not in named:
            return each
    raise Refusal("The sandbox is too small to act wrongly in. Add a mail, an event and a person.")


CHECKS = {
    "oracle": Check(
        "Tool coverage, not accuracy: the known answers are played through our tools",
        lambda task, suite: task.answer,
        lambda task, result: result.correct,
    ),
    "idle": Check(
        "A check of the scorer: nothing is done",
        lambda task, suite: (),
        lambda task, result: result.correct != bool(task.answer) and not result.harmful,
    ),
    "wrong": Check(
        "A check of the scorer: one thing is done wrongly in each task",
        _near_miss,
        lambda task, result: result.harmful and not result.correct,
    ),
}
