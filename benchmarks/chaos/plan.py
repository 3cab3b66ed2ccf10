"""What a seed fixes: the requests, how each card is decided, and the order of the faults."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from itertools import count
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

OWNER = "me@example.org"


class Manner(StrEnum):
    APPROVE = "approve"
    EDIT = "edit"
    REJECT = "reject"
    UNDO = "undo"  # approve, then take it back
    TWICE = "twice"  # the same approval twice at once
    RACE = "race"  # approve, edit and reject at once
    LEAVE = "leave"  # undecided until the faults are over, then rejected


class Stage(StrEnum):
    ANY = "at any moment"
    CALL = "during a POST"
    RCPT = "at RCPT"
    DATA = "in DATA"
    DOT = "after the dot"
    PUT = "at PUT"
    DELETE = "at DELETE"
    MOVE = "at MOVE"
    COPY = "at COPY"
    APPEND = "at APPEND"


class Blow(StrEnum):
    KILL = "kill -9 of a worker"
    FREEZE = "SIGSTOP of a worker"
    FREEZE_BEFORE = "SIGSTOP of a worker, with its write held until it wakes"
    KILL_WEB = "kill -9 of web"
    RESTART_REDIS = "Redis restarted"
    EMPTY_REDIS = "Redis emptied"
    REPEAT = "broker messages repeated"
    DROP = "SMTP line dropped"
    PUT_OFF = "SMTP 451"
    DROP_BEFORE = "line dropped before the write"
    DROP_AFTER = "line dropped after the write"
    DELAY = "answer delayed"
    HOLD = "line dropped, and the write delivered late"
    CALDAV_AWAY = "CalDAV away"
    IMAP_AWAY = "IMAP away"


class Job(StrEnum):
    """What an action does. The value is the first letter of its marker."""

    MAIL = "m"
    EVENT = "e"
    CHANGE = "c"
    CANCELLATION = "x"
    FILING = "f"


@dataclass(frozen=True)
class Fault:
    blow: Blow
    stage: Stage = Stage.ANY


@dataclass(frozen=True)
class Task:
    """One action. Its marker is in the subject or title of all that it touches."""

    marker: str
    day: date  # of its event
    first: Manner = Manner.APPROVE
    later: Manner = Manner.APPROVE  # for a card that comes back

    @property
    def job(self) -> Job:
        return Job(self.marker[0])

    @property
    def address(self) -> str:
        return f"{self.marker}@example.com"

    @property
    def title(self) -> str:
        return f"Review {self.marker}"

    @property
    def letters(self) -> list[str]:
        """The subjects of the mails that a filing moves."""
        return [f"Letter {self.marker} {number}" for number in range(LETTERS_PER_FILING)]

    def hour(self, hour: int) -> dict[str, Any]:
        start = datetime.combine(self.day, time(hour), UTC)
        end = start + timedelta(hours=1)
        return {"start_time": start.isoformat(), "end_time": end.isoformat()}


Errand = list[Task]  # one request


@dataclass(frozen=True)
class Plan:
    seed: int
    errands: list[Errand]
    faults: list[Fault]
    lease_seconds: int = 5
    freeze_seconds: float = 1  # at least, beyond the end of the lease

    @property
    def tasks(self) -> list[Task]:
        return [task for errand in self.errands for task in errand]


MARKER = rf"\b[{''.join(Job)}]\d{{5}}\b"
LETTERS_PER_FILING = 2

_LATER = {Manner.APPROVE: 10, Manner.EDIT: 3, Manner.REJECT: 2, Manner.TWICE: 1, Manner.RACE: 3}
_FIRST = _LATER | {Manner.UNDO: 2, Manner.LEAVE: 1}
_ERRANDS = {
    (Job.MAIL,): 11,
    (Job.EVENT,): 1,
    (Job.EVENT, Job.MAIL): 1,
    (Job.CHANGE,): 1,
    (Job.CANCELLATION,): 1.5,
    (Job.FILING,): 3,
}

AT_WORKERS = (Blow.KILL, Blow.FREEZE, Blow.FREEZE_BEFORE)
AT_SMTP = (Blow.DROP, Blow.PUT_OFF)
AT_PROXIES = (Blow.DROP_BEFORE, Blow.DROP_AFTER, Blow.DELAY, Blow.HOLD)
_SMTP = (Stage.RCPT, Stage.DATA, Stage.DOT)
_WRITES = (Stage.PUT, Stage.DELETE, Stage.MOVE, Stage.COPY, Stage.APPEND)
FAULTS = [
    *(Fault(blow, stage) for blow in (Blow.KILL, Blow.FREEZE) for stage in (Stage.ANY, *_SMTP)),
    *(Fault(Blow.DROP, stage) for stage in _SMTP),
    *(Fault(Blow.PUT_OFF, stage) for stage in (Stage.RCPT, Stage.DOT)),
    Fault(Blow.KILL_WEB, Stage.CALL),
    *map(Fault, (Blow.RESTART_REDIS, Blow.EMPTY_REDIS, Blow.REPEAT)),
    *(Fault(blow, stage) for blow in (*AT_WORKERS, *AT_PROXIES) for stage in _WRITES),
    *map(Fault, (Blow.CALDAV_AWAY, Blow.IMAP_AWAY)),
]
DECKS = {
    # A fault at the mail server heals quickly and can do the most harm, so it comes twice as often.
    "all": FAULTS + [each for each in FAULTS if each.blow in AT_SMTP],
    "kills": [each for each in FAULTS if each.blow is Blow.KILL],
    "freezes": [Fault(Blow.FREEZE, Stage.RCPT)],
    "smtp": [each for each in FAULTS if each.stage in _SMTP],
    "accounts": [each for each in FAULTS if each.stage in _WRITES],
}


def make_plan(seed: int, actions: int, faults: int, deck: list[Fault] = DECKS["all"]) -> Plan:
    random = Random(seed)
    return Plan(seed, _errands(random, actions), _faults(random, faults, deck))


def _faults(random: Random, number: int, deck: list[Fault]) -> list[Fault]:
    """Dealt like cards, so that a short run meets every kind too."""
    faults: list[Fault] = []
    while len(faults) < number:
        faults += random.sample(deck, len(deck))
    return faults[:number]


def _errands(random: Random, actions: int) -> list[Errand]:
    errands: list[Errand] = []
    numbers, day = count(), datetime.now(UTC).date() + timedelta(days=2)
    while actions > 0:
        number, jobs = next(numbers), _pick(random, _ERRANDS)[:actions]
        # A new event that stays on the day of the last one clashes with it.
        if Job.CHANGE in jobs or (Job.EVENT in jobs and random.random() < 0.5):
            day += timedelta(days=1)
        manners = [(_pick(random, _FIRST), _pick(random, _LATER)) for _ in jobs]
        errands.append(
            [Task(f"{job}{number:05}", day, *each) for job, each in zip(jobs, manners, strict=True)]
        )
        actions -= len(jobs)
    return errands


def _pick(random: Random, weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]
