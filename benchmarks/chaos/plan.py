"""What a seed fixes: the requests, how each card is decided, and the order of the faults."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import count
from random import Random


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


class Blow(StrEnum):
    KILL = "kill -9 of a worker"
    FREEZE = "SIGSTOP of a worker"
    KILL_WEB = "kill -9 of web"
    RESTART_REDIS = "Redis restarted"
    EMPTY_REDIS = "Redis emptied"
    REPEAT = "broker messages repeated"
    DROP = "SMTP line dropped"
    PUT_OFF = "SMTP 451"


@dataclass(frozen=True)
class Fault:
    blow: Blow
    stage: Stage = Stage.ANY

    def __str__(self) -> str:
        return f"{self.blow} {self.stage}"


@dataclass(frozen=True)
class Errand:
    """One request. The markers of its actions are in their subjects and titles."""

    text: str
    manners: dict[str, tuple[Manner, Manner]]  # by marker: for the first card, and for later ones


@dataclass(frozen=True)
class Plan:
    seed: int
    errands: list[Errand]
    faults: list[Fault]


MARKER = r"[me]\d{5,}"

_LATER = {Manner.APPROVE: 10, Manner.EDIT: 3, Manner.REJECT: 2, Manner.TWICE: 1, Manner.RACE: 3}
_FIRST = _LATER | {Manner.UNDO: 2, Manner.LEAVE: 1}
_SMTP = (Stage.RCPT, Stage.DATA, Stage.DOT)
FAULTS = [
    *(Fault(blow, stage) for blow in (Blow.KILL, Blow.FREEZE) for stage in (Stage.ANY, *_SMTP)),
    *(Fault(Blow.DROP, stage) for stage in _SMTP),
    *(Fault(Blow.PUT_OFF, stage) for stage in (Stage.RCPT, Stage.DOT)),
    Fault(Blow.KILL_WEB, Stage.CALL),
    *map(Fault, (Blow.RESTART_REDIS, Blow.EMPTY_REDIS, Blow.REPEAT)),
]
# A kill or a freeze takes many seconds to heal, so the other faults come twice as often.
DECK = FAULTS + [each for each in FAULTS if each.blow not in (Blow.KILL, Blow.FREEZE)]
KILLS = [each for each in FAULTS if each.blow is Blow.KILL]


def make_plan(seed: int, actions: int, faults: int, deck: list[Fault] = DECK) -> Plan:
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
        number = next(numbers)
        mail, event = f"m{number:05}", f"e{number:05}"
        markers = random.choices([[mail], [event], [event, mail]], [12, 1, 1])[0][:actions]
        if event in markers and random.random() < 0.6:  # otherwise it clashes with the last one
            day += timedelta(days=1)
        phrases = {
            event: f'schedule "Review {event}" on {day} at 2pm with {event}@example.com',
            mail: f'email {mail}@example.com with subject "Note {mail}" and body "First words."',
        }
        manners = {marker: (_pick(random, _FIRST), _pick(random, _LATER)) for marker in markers}
        errands.append(Errand(" and ".join(phrases[marker] for marker in markers), manners))
        actions -= len(markers)
    return errands


def _pick(random: Random, weights: dict[Manner, int]) -> Manner:
    return random.choices(list(weights), list(weights.values()))[0]
