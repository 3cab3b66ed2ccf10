"""Giving a task to the product, in a fresh account whose owner approves everything."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from assistant.accounts.mail import Query
from assistant.ledger.records import ActionStatus, Actor, Request, RequestStatus, Role
from assistant.service import Service
from assistant.service.decisions.decide import Decision, decide
from assistant.service.execution import sweep
from assistant.service.execution.chores import do_chores
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from assistant.service.requests import spending
from assistant.service.requests.advance import Runner, advance
from assistant.service.requests.submit import submit
from benchmarks.workbench import account, answers, reading
from benchmarks.workbench.outages import Watched
from benchmarks.workbench.results import Ending, Result
from benchmarks.workbench.scoring import score
from benchmarks.workbench.suite import Suite, Task
from benchmarks.workbench.world import NOW
from countersign.settings import Settings
from countersign.wiring import Countersign, wire

OWNER = Actor("owner", "api")
MAX_STEPS = 1000  # a fault that sends a card back for ever must not hang the run


@dataclass(frozen=True)
class Office:
    suite: Suite
    model: Mapping[str, Any]
    folder: Path

    def furnish(self) -> None:
        """Make the home that each task gets a copy of, with its ledger and its mail index."""
        home = self.folder / "original"
        account.write(home, self.suite)
        service = self._wire(home).service
        with closing(service.ledger):
            service.accounts.mailbox.search(Query(), 0, 1)

    def attempt(self, task: Task) -> Result:
        home, sandbox = self.folder / "copy", self.suite.sandbox
        shutil.copytree(self.folder / "original", home)
        app = self._wire(home)
        with closing(app.service.ledger):
            runner = Watched(app.runner())
            request = _see_through(app.service, runner, task.text)
            spent = spending.spent(app.service, [request.id])[request.id]
        found = reading.read(home, self.suite.owner)
        shutil.rmtree(home)
        ending, said = _ending(request, runner)
        scored = score(sandbox, answers.after(sandbox, task.answer), found)
        return Result(task.name, ending, said, scored, len(spent.calls), spent.tokens)

    def _wire(self, home: Path) -> Countersign:
        """These settings name no server but the model's, so nothing can be delivered."""
        given = {
            "home": home,
            "email": self.suite.owner,
            "timezone": "UTC",
            "working_hours": "09:00-18:00",
            "undo_seconds": 0,
        }
        return wire(Settings.model_validate({**self.model, **given}), clock=lambda: NOW)


@contextmanager
def open_office(suite: Suite, model: Mapping[str, Any]) -> Iterator[Office]:
    with TemporaryDirectory(prefix="countersign-workbench-") as folder:
        office = Office(suite, model, Path(folder))
        office.furnish()
        yield office


def _see_through(service: Service, runner: Runner, text: str) -> Request:
    request_id = submit(service, text, OWNER).id
    for _ in range(MAX_STEPS):
        if not (_work(service, runner) or _approve_one(service, request_id)):
            break
    return queries.request(service, request_id)


def _work(service: Service, runner: Runner) -> bool:
    actions = sweep.due_actions(service).values()
    for action in actions:
        carry_out(service, action)
    for action in sweep.due_chores(service).values():
        do_chores(service, action)
    with service.ledger.read() as tx:
        threads = tx.threads.due(1)
    for thread_id in threads:
        advance(service, runner, thread_id)
    return bool(actions or threads)


def _approve_one(service: Service, request_id: str) -> bool:
    for action in queries.request(service, request_id).actions:
        if action.status is ActionStatus.PENDING and action.role is not Role.QUESTION:
            decide(service, action.id, Decision("approve", action.revision), OWNER)
            return True
    return False


def _ending(request: Request, runner: Watched) -> tuple[Ending, str]:
    if runner.met_outage(answered=request.model_calls > 0):
        return "outage", str(request.error)
    if request.status is RequestStatus.DONE:
        return "finished", request.answer or ""
    for action in request.actions:
        if action.role is Role.QUESTION and action.status is ActionStatus.PENDING:
            return "asked", str(action.effect.args["question"])
    return "failed", request.error or f"The request is still {request.status}."
