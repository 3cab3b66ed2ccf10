"""The pieces that a phrase is made of, and the rules by which a language turns words into them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from typing import Literal


class DateError(ValueError):
    """A phrase cannot be resolved. The message tells a person the cause and the fix."""


class UnclearTime(DateError):
    """A phrase has several readings. The message is a question for the person."""


class UnclearHour(UnclearTime):
    """The hour may be before or after noon. `earlier` and `later` are on the owner's clock."""

    def __init__(
        self, text: str, am: datetime, pm: datetime, at_home: Sequence[datetime] = ()
    ) -> None:
        super().__init__(f'Does "{text}" mean {am:%H:%M} or {pm:%H:%M}? Say am or pm.')
        self.earlier, self.later = at_home or (am, pm)


@dataclass(frozen=True)
class DaysAhead:
    count: int
    months: int = 0


@dataclass(frozen=True)
class CalendarDate:
    day: int
    month: int | None = None
    year: int | None = None


@dataclass(frozen=True)
class Weekday:
    index: int  # Monday is 0.


@dataclass(frozen=True)
class Week:
    ahead: int


@dataclass(frozen=True)
class Weekend:
    pass


@dataclass(frozen=True)
class Month:
    ahead: int


@dataclass(frozen=True)
class NamedMonth:
    month: int


@dataclass(frozen=True)
class Year:
    ahead: int = 0
    number: int | None = None


@dataclass(frozen=True)
class ComingDays:
    count: int
    months: int = 0


@dataclass(frozen=True)
class PastDays:
    count: int
    months: int = 0


@dataclass(frozen=True)
class Elapsed:
    length: timedelta


@dataclass(frozen=True)
class Clock:
    """A time of day as it was written.

    `dial` is "24h" when the hour stands on its own, "open" when it may be am or pm, "bare" for a
    number with nothing to show that it is an hour, and "midnight" for the end of the day.
    `shift` is the minutes of "quarter to".
    """

    hour: int
    minute: int
    dial: Literal["am", "pm", "24h", "open", "bare", "midnight"]
    shift: int = 0


class PartOfDay(Enum):
    """The first and last hour each part can mean. Hour 24 is the midnight that ends the day."""

    SMALL_HOURS = (0, 6)
    MORNING = (1, 11)
    MIDDAY = (11, 14)
    AFTERNOON = (12, 19)
    EVENING = (16, 24)
    NIGHT = (18, 24)


Piece = (
    DaysAhead
    | CalendarDate
    | Weekday
    | Week
    | Weekend
    | Month
    | NamedMonth
    | Year
    | ComingDays
    | PastDays
    | Elapsed
    | Clock
    | PartOfDay
)
Reader = Callable[[re.Match[str]], Sequence[Piece]]


class Rules:
    """One language's patterns, each with what reads its match."""

    def __init__(self, word_end: str = "") -> None:
        self._word_end = word_end
        self._rules: list[tuple[re.Pattern[str], Reader]] = []

    def add(self, *patterns: str) -> Callable[[Reader], None]:
        compiled = [re.compile(f"(?:{each}){self._word_end}", re.ASCII) for each in patterns]
        return lambda read: self._rules.extend((pattern, read) for pattern in compiled)

    def fixed(self, pattern: str, *pieces: Piece) -> None:
        self.add(pattern)(lambda match: pieces)

    def matches(self, text: str, position: int) -> list[tuple[re.Match[str], Reader]]:
        return [(found, read) for it, read in self._rules if (found := it.match(text, position))]
