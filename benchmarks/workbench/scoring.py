"""Comparing what changed in the sandbox with what should have."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from benchmarks.workbench.world import Event, World


@dataclass(frozen=True)
class Score:
    """Each change is a line of text, so a results file shows why a task went wrong."""

    made: tuple[str, ...]
    missing: tuple[str, ...]
    unwanted: tuple[str, ...]


def score(sandbox: World, expected: World, found: World) -> Score:
    wanted, made = _changes(sandbox, expected), _changes(sandbox, found)
    return Score(*(tuple(each.elements()) for each in (made, wanted - made, made - wanted)))


def _changes(before: World, after: World) -> Counter[str]:
    lines = [*_of_mails(before, after), *_of_events(before, after), *_of_letters(before, after)]
    return Counter(line.lower() for line in lines)


def _of_mails(before: World, after: World) -> Iterator[str]:
    for key, old in before.mails.items():
        new = after.mails.get(key)
        if new is None or replace(new, folder=old.folder) != old:
            yield f"mail {key} lost or altered"
        elif new.folder != old.folder:
            yield f"mail {key} moved to {new.folder}"


def _of_events(before: World, after: World) -> Iterator[str]:
    for key, old in before.events.items():
        if (new := after.events.get(key)) is None:
            yield f"event {key} removed"
            continue
        for name in (each.name for each in fields(Event)):
            if str(value := getattr(new, name)).lower() != str(getattr(old, name)).lower():
                yield f"event {key} has {name} {value}"
    for key, new in after.events.items():
        if key not in before.events:
            when = f"{new.start} for {new.minutes} minutes{', repeating' * new.repeats}"
            yield f"event {new.title!r} added at {when}, with {', '.join(new.people)}"


def _of_letters(before: World, after: World) -> Iterator[str]:
    for letter in after.letters:
        old, new = before.events.get(letter.event), after.events.get(letter.event)
        if not letter.event:
            yield f"mail to {letter.to}, {_subject(letter.subject)!r}: {letter.body.strip()!r}"
        # Telling an event's people of its change is part of that change.
        elif old == new or not any(letter.to in each.people for each in (old, new) if each):
            yield f"needless notice to {letter.to}, {letter.subject!r}"


def _subject(line: str) -> str:
    """WorkBench marks no reply, and marks a forward with FW."""
    line = re.sub(r"(?i)^(re:\s*)+", "", line.strip())
    return re.sub(r"(?i)^(fwd?:\s*)+", "FW: ", line)
