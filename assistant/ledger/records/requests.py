"""A request, and the lines of its history."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from assistant.ledger.records.actions import Action, ActionStatus
from assistant.ledger.records.actors import Actor


class RequestStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self in (self.DONE, self.FAILED, self.CANCELLED)


class File(NamedTuple):
    """A file as a request names it."""

    id: str
    name: str
    size: int


@dataclass(frozen=True)
class Request:
    seq: int
    id: str
    thread_id: str
    text: str
    status: RequestStatus
    answer: str | None
    error: str | None
    model_calls: int  # that count towards the limit: since the last retry, and not failed
    starts: int  # how often in a row a worker has taken it up without getting any further
    backed_up_at: datetime | None  # the time of the backup, if it came back from one
    created_at: datetime
    task: str | None = None  # what the agents are told, where the text is only a title for people
    setback_at: datetime | None = None  # when it failed, until that is dealt with
    files: tuple[File, ...] = ()  # that came with it
    actions: tuple[Action, ...] = ()
    remarks: tuple["Entry", ...] = ()  # the lines of its history that bear on its outcome

    @property
    def needs_person(self) -> bool:
        """Whether the queue holds it for its own failure, whatever its actions need."""
        return self.setback_at is not None

    @property
    def prompt(self) -> str:
        return self.task or self.text

    @property
    def under_way(self) -> bool:
        """Whether something more will happen soon, without the person."""
        with_person = {each.id for each in self.actions if each.needs_person and not each.stuck}
        coming = [each for each in self.actions if not each.reportable]
        if any(
            each.status is not ActionStatus.PENDING
            and with_person.isdisjoint(event.id for event in each.awaited(self.actions))
            for each in coming
        ):
            return True
        if self.status is RequestStatus.WAITING:
            return not coming
        return not self.status.ended


@dataclass(frozen=True)
class Entry:
    """One line of the history."""

    seq: int
    at: datetime
    request_id: str
    action_id: str | None
    event: str
    by: Actor
    detail: Mapping[str, Any]
