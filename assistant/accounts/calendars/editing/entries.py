"""Reading and copying entries, whose properties may be missing, repeated or malformed."""

from copy import copy
from typing import Any, TypeVar

from icalendar import Component

from assistant.accounts.calendars.checks import each

C = TypeVar("C", bound=Component)


def first(entry: Component, name: str) -> Any:
    """Some programs repeat a property that should appear once."""
    return next(iter(each(entry.get(name))), None)


def listed(entry: Component, name: str) -> list[Any]:
    """The dates, times and periods of EXDATE or RDATE."""
    return [value.dt for line in each(entry.get(name)) for value in line.dts]


def sequence_of(entry: Component) -> int:
    sequence = first(entry, "SEQUENCE")
    return int(sequence) if isinstance(sequence, int) else 0


def clone(component: C) -> C:
    """`deepcopy` would copy the zones too, and those that a file defines cannot be copied."""
    made = copy(component)
    made.clear()
    for name, values in component.items():
        for value in each(values):
            twin = copy(value)
            twin.params = value.params.copy()
            made.add(name, twin, encode=False)
    made.subcomponents = [clone(part) for part in component.subcomponents]
    return made
