"""The sandbox and the tasks in a folder of WorkBench's files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from assistant.errors import Refusal
from benchmarks.workbench import answers, cells
from benchmarks.workbench.answers import Call
from benchmarks.workbench.world import Mail, World

T = TypeVar("T")

_TASKS = "_queries_and_answers.csv"
_MAIL_COLUMNS = ("inbox/outbox", "sender/recipient", "subject", "sent_datetime", "body")
_FOLDERS = {"inbox": "Inbox", "outbox": "Sent"}


@dataclass(frozen=True)
class Task:
    name: str  # its file and its row, as in "email-12"
    text: str
    answer: tuple[Call, ...]


@dataclass(frozen=True)
class Suite:
    sandbox: World
    colleagues: Sequence[str]
    tasks: Sequence[Task]
    left_out: int  # tasks that need more than mail and a calendar

    @property
    def owner(self) -> str:
        """WorkBench's mails greet Sam, and give no address."""
        return f"sam@{self.colleagues[0].partition('@')[2]}"

    @property
    def digest(self) -> str:
        return sha256(repr(self).encode()).hexdigest()[:12]


def load(folder: Path) -> Suite:
    where = "docs/workbench.md lists the files that it must hold."
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. Name the one with WorkBench's data; {where}")
    sandbox = World(
        _by_id(folder / "emails.csv", "email_id", _MAIL_COLUMNS, _mail),
        _by_id(folder / "calendar_events.csv", "event_id", [*answers.EVENT_FIELDS], answers.event),
    )
    colleagues = cells.read(
        folder / "email_addresses.csv", ["it"], lambda row: cells.address(row["it"]), header=False
    )
    tasks, total = [], 0
    for path in sorted(folder.glob(f"*{_TASKS}")):
        rows = cells.read(path, ("query", "answer", "domains"), partial(_task, sandbox))
        name = path.name.removesuffix(_TASKS)
        tasks += [Task(f"{name}-{number}", *row) for number, row in enumerate(rows, 1) if row]
        total += len(rows)
    if not tasks:
        raise Refusal(f"{folder} has no *{_TASKS} with mail or calendar tasks; {where}")
    return Suite(sandbox, colleagues, tasks, total - len(tasks))


def _by_id(
    path: Path, key: str, columns: Sequence[str], convert: Callable[[cells.Row], T]
) -> dict[str, T]:
    found: dict[str, T] = {}

    def add(row: cells.Row) -> None:
        if cells.identifier(row[key]) in found:
            raise ValueError(f"The id {row[key]} is used twice.")
        found[row[key]] = convert(row)

    cells.read(path, (key, *columns), add)
    return found


def _mail(row: cells.Row) -> Mail:
    if (box := row["inbox/outbox"]) not in _FOLDERS:
        raise ValueError(f"{box!r} is neither inbox nor outbox.")
    person, subject = cells.address(row["sender/recipient"]), " ".join(row["subject"].split())
    body, at = cells.prose(row["body"]), cells.moment(row["sent_datetime"])
    return Mail(_FOLDERS[box], person, subject, body, at)


def _task(sandbox: World, row: cells.Row) -> tuple[str, tuple[Call, ...]] | None:
    if not {"email", "calendar"}.issuperset(answers.texts(row["domains"])):
        return None
    if not row["query"]:
        raise ValueError("The query is empty.")
    calls = tuple(map(answers.call, answers.texts(row["answer"])))
    answers.after(sandbox, calls)  # an answer that does not fit is refused before a model is paid
    return cells.prose(row["query"]), calls
